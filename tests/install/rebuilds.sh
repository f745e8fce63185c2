# shellcheck shell=sh
# shellcheck disable=SC2154 # the helpers' variables
# A project, and the changes after which a build system must run nncc again, or must not.
#
# Its libraries are `net`, from "my net.lua" with the folder "my modules" and the file net.tuning,
# and `model`, from model.onnx. The test supplies the rules, and `build GAIN`, which gives `net`
# the option -D gain=GAIN and leaves the program at $products/program.

write_weights() { NNCC=$built_nncc tensors "my weights.safetensors" w f32 1 "$1"; }

write_model() {
    printf 'input x f32[1]\nconst b f32[1] %s\nAdd x,b > y\nwant y f32[]\n' "$1" |
        "$BUILD/tests/onnx/write" >model.onnx
}

write_project() {
    mkdir "my modules"
    echo 'return 2' >"my modules/factor.lua"
    write_weights 3
    write_model 100
    echo '# nncc tuning 1' >net.tuning
    cat >"my net.lua" <<'END'
assert(require("training").adam)
local factor = require("factor") * nn.param("gain", 0)
nn.kernel("net", function()
  nn.output("y", nn.input("x", "f32", { 1 }) * nn.load("my weights.safetensors").w * factor)
end)
END
    cat >main.c <<'END'
#include "model.h"
#include "net.h"
#include <stdio.h>
int main(void) {
    float x = 1, y, z;
    return net(NULL, &x, &y) || model(NULL, &y, &z) || printf("%g\n", z) < 0;
}
END
}

# rebuilds DESCRIPTION GAIN LIBRARIES OUTPUT: a build makes just those, and the program prints that.
rebuilds() {
    touch "$scratch/before"
    run build "$2"
    made=$(find "$products" -name 'lib*.a' -newer "$scratch/before" -printf '%f\n' | sort | xargs)
    if [ "$status: $made: $("$products/program")" = "0: $3: $4" ]; then
        pass "$1"
    else
        fail "$1" "status $status; made '$made', not '$3'" "$("$products/program"), not $4" \
            "$stdout" "$stderr"
    fi
}

# check_rebuilds PREFIX
check_rebuilds() {
    rebuilds "the first build" 1 "libmodel.a libnet.a" 106
    rebuilds "the second does nothing" 1 "" 106
    touch unread.lua "my modules/unread.lua" main.c
    rebuilds "nor after other files change" 1 "" 106
    echo 'return 4' >"my modules/factor.lua"
    rebuilds "a module" 1 libnet.a 112
    write_weights 5
    rebuilds "a weight file" 1 libnet.a 120
    write_model 200
    rebuilds "an ONNX model" 1 libmodel.a 220
    echo '# a comment' >>net.tuning
    rebuilds "a tuning file" 1 libnet.a 220
    rebuilds "an option" 2 libnet.a 240
    touch "$1/share/nncc/specs/training.lua"
    rebuilds "one of nncc's modules" 2 libnet.a 240
    touch "$1/bin/nncc"
    rebuilds "nncc itself" 2 "libmodel.a libnet.a" 240

    rm "my modules/factor.lua"
    run build 2
    contains "a module that is gone is an error" "$stdout$stderr" "there is no module 'factor'"
    sed -i 's/require("factor")/7/' "my net.lua"
    rebuilds "until the spec does without it" 2 libnet.a 270
    rebuilds "and then all is up to date" 2 "" 270
    rm "$(find "$products" -name net.h)"
    rebuilds "a header that is gone" 2 libnet.a 270
}
