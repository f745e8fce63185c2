# shellcheck shell=sh
# Long chains of operators, for chains.t and growth.sh.

# shellcheck disable=SC2034 # for those
chain_kinds='pointwise convolutions views shapes named recurrent imported'

# imported_chain LENGTH: prints an ONNX model.
imported_chain() {
    awk -v count="$1" 'BEGIN {
        print "input v0 f32[1,4,4,4]"
        for (i = 1; i <= count; i++) {
            if (i % 4 == 0) print "const w" i " f32[4,4,1,1]\nConv v" i - 1 ",w" i " > v" i
            else print (i % 4 == 2 ? "Softmax" : "Tanh") " v" i - 1 " > v" i
        }
        print "want v" count " f32[]"
    }' | "$BUILD/tests/onnx/write"
}

# chain KIND LENGTH FOLDER: prints the arguments that name such a chain.
chain() {
    if [ "$1" = imported ]; then
        imported_chain "$2" >"$3/chain$2.onnx" && echo "$3/chain$2.onnx"
    else
        echo "tests/limits/chains.lua -D kind=$1 -D length=$2"
    fi
}
