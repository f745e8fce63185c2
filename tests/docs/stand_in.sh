#!/bin/sh
# Linked under the names of commands that the manual shows and a test cannot simply run. It checks
# what it can of each. examples.t sets DOCS_PROJECT, DOCS_RULES, DOCS_MAKE and PREFIX.
set -eu

refuse() {
    echo "$*" >&2
    exit 1
}

# A page's own Makefile is run. The project's has only its targets and variables looked up.
stand_in_make() {
    [ ! -f Makefile ] || exec "$DOCS_MAKE" "$@"
    for word; do
        case $word in
        -*) ;;
        *=*) grep -qw -e "${word%%=*}" "$DOCS_RULES" || refuse "make has no variable ${word%%=*}" ;;
        *) grep -q -e "^$word:" "$DOCS_RULES" || refuse "make has no target $word" ;;
        esac
    done
}

# For a GPU, only the options and the specs' names are checked.
stand_in_nncc() {
    case $* in
    *"--target sm_"*) ;;
    *) exec "$PREFIX/bin/nncc" "$@" ;;
    esac
    for word; do
        case $word in *.lua | *.onnx) [ -f "$word" ] || refuse "there is no $word" ;; esac
    done
    exec "$PREFIX/bin/nncc" "$@" --help
}

case ${0##*/} in
make | nncc) "stand_in_${0##*/}" "$@" ;;
sudo) exec "$@" ;;
setup.sh)
    for group; do
        grep -q "^needs_of_$group()" "$DOCS_PROJECT/tools/setup.sh" || refuse "no group $group"
    done
    ;;
apt-get | micromamba | pip) ;;
*) refuse "nothing stands in for ${0##*/}" ;;
esac
