#!/bin/sh
# specs/training.lua refuses a mistake, and points at the spec that made it.
. tests/tap.sh

# refuses DESCRIPTION STATEMENT MESSAGE
refuses() {
    cat >"$scratch/mistake.lua" <<END
local training = require "training"
nn.kernel("mistake", function()
  local model, x = training.model("infer"), nn.input("x", "f32", { 2, 3 })
  $2
  nn.output("y", x)
end)
END
    rejects "$1 is refused" "mistake.lua:4: error: $3" "$NNCC" inspect "$scratch/mistake.lua" -I specs
}

refuses "an unknown mode" 'training.model("test")' "the mode 'test' is not"
refuses "an optimizer's misspelt option" 'training.sgd { momentun = 0.9 }' \
    "sgd has no option 'momentun'"
refuses "a layer's misspelt option" 'model:linear("a", x, 2, { biass = false })' \
    "linear has no option 'biass'"
refuses "a layer with no name" 'model:linear(x, 2)' "linear: name must be a string, not f32[2, 3]"
refuses "a bare window" 'model:conv("a", x, 2, 3)' "conv: window must be a table, not 3"
refuses "a missing optimizer" 'training.model("train"):minimize(x)' \
    "minimize: optimizer must be a function, not nil"
refuses "training for inference" 'model:minimize(x, training.adam())' \
    "minimize needs a model in the mode 'train', not 'infer'"
refuses "the second half of a step in the first's mode" \
    'training.model("train"):apply_gradients(training.sgd())' \
    "apply_gradients needs a model in the mode 'update', not 'train'"
refuses "an update with no layers" 'training.model("update"):apply_gradients(training.sgd())' \
    "apply_gradients: the model has no parameters"

done_testing
