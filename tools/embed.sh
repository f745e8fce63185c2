#!/bin/sh
# Usage: tools/embed.sh FILE...
# Prints the C table that compiler/emit/embedded.h declares. The texts are arrays of characters,
# since C promises string literals of only 4095.
set -eu

echo '#include "emit/embedded.h"'
index=0
for file; do
    echo "static const unsigned char text_${index}[] = {"
    bytes=$(od -An -v -tu1 <"$file")
    # shellcheck disable=SC2086 # one argument for each byte
    printf '%s,' $bytes 0
    echo '};'
    index=$((index + 1))
done

echo 'const EmbeddedFile embedded_files[] = {'
index=0
for file; do
    echo "    {\"$file\", (const char *)text_$index},"
    index=$((index + 1))
done
echo '    {0, 0}};'
