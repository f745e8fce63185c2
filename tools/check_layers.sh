#!/bin/sh
# Usage: tools/check_layers.sh [ROOT]
# Checks that a folder includes only from itself and from the layers below it, and that no files of
# a back end include each other in a circle.
set -eu
cd "${1:-.}"

# From the bottom up, as includes name them. Folders joined by a comma may not use each other.
layers='nncc system cache runtime base graph ops onnx spec plan emit cpu,cuda toolchain driver report,trial tuner cli'
# The same within a folder. Its own files and those of its parts may use each other.
parts='plan/simplify,plan/tuning plan/lower,plan/fuse plan/bands,plan/steps cpu/tile,cpu/loops cpu/dense,cpu/depthwise cpu/winograd,cpu/narrow,cpu/attention'

find include runtime compiler -name '*.[ch]' -exec awk -v layers="$layers $parts" '
    function refuse(cause) {
        print FILENAME ":" FNR ": error: " cause
        failed = 1
    }
    # The first `depth` folders of a path as an include would name it, or "" if it has fewer.
    function folder_of(path, depth,    names) {
        if (split(path, names, "/") <= depth) return ""
        return depth == 1 ? names[1] : names[1] "/" names[2]
    }
    BEGIN {
        for (level = split(layers, layer, " "); level > 0; level--)
            for (i = split(layer[level], peers, ","); i > 0; i--) height[peers[i]] = level
    }
    /^[ \t]*#[ \t]*include[ \t]*"/ {
        split($0, quoted, "\"")
        own = FILENAME
        if (own !~ /^runtime\/[^\/]*$/) sub(/^[^\/]*\//, "", own)
        depth = folder_of(own, 1) == folder_of(quoted[2], 1) ? 2 : 1
        user = folder_of(own, depth)
        used = folder_of(quoted[2], depth)
        if (used == "" || user == "" || used == user) next
        if (!(user in height) || !(used in height))
            refuse(((user in height) ? used : user) "/ has no layer in tools/check_layers.sh")
        else if (height[used] >= height[user])
            refuse(user "/ may not include " quoted[2])
    }
    END { exit failed }
' {} + >&2

# A source file and its header count as one. tsort names the files of any circle, and fails.
grep -rE '^#include "(cpu|cuda)/' compiler |
    sed -E 's|^compiler/(.*)\.[ch]:#include "(.*)\.h".*|\1 \2|' | tsort >/dev/null
