#!/bin/sh
# Usage: packaging/manual.sh NNCC
# Prints the man page. The commands and options come from --help, and so from the command's tables.
set -eu

overview=$("$1" --help)
commands=$(printf '%s\n' "$overview" | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p')
helps=$(for command in $commands; do "$1" "$command" --help || exit; done)

cat <<END
.TH NNCC 1 "" "$("$1" --version)" "User Commands"
.SH NAME
nncc \- ahead-of-time compiler for neural-network operators
.SH SYNOPSIS
.B nncc
.IR COMMAND " [" OPTION ...]
.br
.B nncc
.RI [ COMMAND ]
.B \-\-help
.br
.B nncc \-\-version
.SH DESCRIPTION
$(printf '%s\n' "$overview" | sed '/^$/,$ d')
.SH COMMANDS
END

printf '%s\n' "$helps" | sed 's/\\/\\e/g; s/-/\\-/g' | awk '
    /^usage: / { command = $3; total++; sub(/^usage: /, ""); print ".TP\n.B " $0 }
    /^Targets: / { targets = substr($0, length("Targets: ") + 1); next }
    /^[A-Z].*:$/ && $0 != "Options:" { print }
    /^  \$ / { print ".IP\n.EX\n" substr($0, 3) "\n.EE" }
    /^  \\-/ {
        split(substr($0, 3), column, /  +/)
        form = column[1]
        if (!takers[form]++) order[++count] = form
        summary[form] = column[2]
        users[form] = users[form] (takers[form] > 1 ? ", " : "") command
    }
    END {
        print ".SH OPTIONS"
        for (i = 1; i <= count; i++) {
            form = order[i]
            print ".TP\n.B " form "\n\\&" summary[form]
            if (takers[form] < total) print ".br\nFor " users[form] "."
        }
        print ".SH TARGETS\n" targets
    }'

cat <<END
.SH EXIT STATUS
$(printf '%s\n' "$overview" | sed -n '/^Exit status: /,$ { s/^Exit status: //; p; }')
.SH ENVIRONMENT
.TP
.BR CC ", " CFLAGS ", " AR ", " NVCC
The tools that build a library, as under Make.
.TP
.B NNCC_LIBCLANG
The libclang that checks generated code.
.TP
.B NNCC_CACHE
The folder of the JIT's cache.
.TP
.B NO_COLOR
Turns colour off. There is none anyway unless standard error is a terminal.
.TP
.B TMPDIR
The folder for temporary files.
.SH FILES
These are under the folder that holds \fIbin/nncc\fR.
.TP
.I share/nncc/specs
The modules that \fBrequire\fR finds with no option, ready-made specs, and annotations for editors.
.TP
.I share/doc/nncc
The manual. Start with \fIdocs/tutorial.md\fR.
END
