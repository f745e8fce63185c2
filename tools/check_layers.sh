#!/bin/sh
# Usage: tools/check_layers.sh [ROOT]
# Checks that a folder includes only from itself and from the layers below it.
set -eu
cd "${1:-.}"

# From the bottom up, as includes name them. Folders joined by a comma may not use each other.
layers='nncc system cache runtime base graph ops onnx spec plan emit cpu,cuda toolchain driver report,trial tuner cli'

find include runtime compiler -name '*.[ch]' -exec awk -v layers="$layers" '
    function folder_of(path,    parts, count) {
        count = split(path, parts, "/")
        if (parts[1] == "compiler") return parts[2]
        return count > 1 ? parts[parts[1] in height && parts[1] != "runtime" ? 1 : count - 1] : ""
    }
    function refuse(cause) {
        print FILENAME ":" FNR ": error: " cause
        failed = 1
    }
    BEGIN {
        for (level = split(layers, layer, " "); level > 0; level--)
            for (i = split(layer[level], peers, ","); i > 0; i--) height[peers[i]] = level
    }
    /^[ \t]*#[ \t]*include[ \t]*"/ {
        split($0, quoted, "\"")
        user = folder_of(FILENAME)
        used = folder_of(quoted[2])
        if (used == "" || used == user) next
        if (!(user in height) || !(used in height))
            refuse(((user in height) ? used : user) "/ has no layer in tools/check_layers.sh")
        else if (height[used] >= height[user])
            refuse(user "/ may not include " quoted[2])
    }
    END { exit failed }
' {} + >&2
