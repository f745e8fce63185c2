#!/bin/sh
# Usage: tools/flags.sh cflags|libs
# Prints the flags that find the compiler's dependencies. Their headers count as the system's, so
# that our warnings do not apply to them.
set -eu

for lua in lua5.4 lua-5.4 lua54 'lua >= 5.4 lua < 5.5'; do
    if pkg-config --exists "$lua" 2>/dev/null; then
        pkg-config "--$1" "$lua" | sed 's/\(^\| \)-I/\1-isystem /g'
        break
    fi
done

# libclang is opened at run time, so only its header is needed, and any version's will do.
if [ "$1" = cflags ]; then
    for folder in /usr/lib/llvm-*/include "$(llvm-config --includedir 2>/dev/null)"; do
        if [ -f "$folder/clang-c/Index.h" ]; then
            echo "-idirafter $folder"
            break
        fi
    done
fi
