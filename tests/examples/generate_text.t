#!/bin/sh
# specs/llama.lua and examples/generate_text, on two tiny checkpoints. The expected tokens are those
# that transformers generates from the same folders, in f32.
. tests/tap.sh
. tests/programs.sh

# write_tensors KERNEL FILE
write_tensors() {
    mkdir -p "${2%/*}"
    prepare "$NNCC" run tests/examples/checkpoint.lua --target reference --kernel "$1" --out "$2"
}
# write_config FOLDER MEMBERS
write_config() {
    printf '{"vocab_size": 50, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2,
        "num_attention_heads": 4, "num_key_value_heads": 2, "rms_norm_eps": 1e-05, %s}' "$2" >"$1/config.json"
}

llama="$scratch/my llama's" qwen=$scratch/qwen
write_tensors llama_body "$llama/body.safetensors"
write_tensors llama_head "$llama/head.safetensors"
write_config "$llama" '"model_type": "llama", "rope_theta": 100.0, "rope_scaling": {"rope_type": "llama3",
    "factor": 4.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 48}'
printf '{"metadata": {}, "weight_map": {%s "lm_head.weight": "head.safetensors"}}' \
    "$(grep -ao '"model\.[^"]*"' "$llama/body.safetensors" | sed 's/$/: "body.safetensors",/')" \
    >"$llama/model.safetensors.index.json"
write_tensors qwen2 "$qwen/model.safetensors"
# An index that is left from an earlier checkpoint must not be read.
cp "$llama"/*.safetensors* "$qwen"
write_config "$qwen" '"model_type": "qwen2", "tie_word_embeddings": true, "sliding_window": 4,
    "use_sliding_window": false, "rope_scaling": null'

export CFLAGS=-O0 ROOM=24 LLAMA_FLAGS=--no-validate
program=$scratch/examples/generate_text/generate_text
generate() { "$program" "$@" 2>"$scratch/speed" | paste -sd ' ' -; }

export CHECKPOINT="$llama"
prepare make_example generate_text
is "a Llama in two files continues a prompt" "$(generate -n 12 3 14 15 9 26 5)" "39 43 39 43 25 27 30 7 39 43 8 7"
contains "and its speed is shown" "$(cat "$scratch/speed")" "tokens a second"
is "it ends before a stop token, on any threads" "$(generate -t 3 -s 49 -s 30 3 14 15 9 26 5)" "39 43 39 43 25 27"
rejects "a token must be in the vocabulary" "'50' is not a number from 0 to 49" "$program" 50
rejects "the caches have an end" "the caches are full" "$program" -n 30 3

export CHECKPOINT="$qwen"
prepare make_example generate_text
is "a Qwen2 has biases and a tied embedding" "$(generate -n 12 3 14 15 9 26 5)" "20 20 37 26 20 20 20 20 37 39 20 20"

# plan FOLDER MEMBERS: the plan, with the layers' options, for that config.
plan() {
    write_config "$1" "$2"
    "$NNCC" inspect specs/llama.lua -D checkpoint="$1" --kernel llama_token
}
tied='"model_type": "qwen2", "tie_word_embeddings": true'
agree "Qwen2 has no window unless it asks for one" "$(plan "$qwen" "$tied, \"sliding_window\": 4")" "$(plan "$qwen" "$tied")"
contains "epsilon has the default of transformers" "$(plan "$qwen" "$tied, \"rms_norm_eps\": null")" "epsilon = 1e-6"
sed -i 's/"model.embed_tokens.weight": "body.safetensors",//' "$llama/model.safetensors.index.json"
contains "a tied table may be saved as the head" "$(plan "$llama" "$tied")" "output logits: f32[50]"

# refuses MEMBERS MESSAGE
refuses() {
    write_config "$qwen" "$1"
    rejects "$2" "$2" "$NNCC" inspect specs/llama.lua -D checkpoint="$qwen"
}
refuses '"model_type": "gemma"' "model_type = gemma is not supported"
refuses '"model_type": "mistral", "sliding_window": 512' "sliding_window = 512, with room=2048, is not"
refuses '"model_type": "mistral", "sliding_window": 9, "use_sliding_window": false' "sliding_window = 9,"
refuses '"model_type": "llama", "rope_parameters": {"rope_type": "default"}, "rope_scaling": {"type": "yarn"}' \
    "rope_type = yarn is not supported"
refuses '"model_type": "llama", "partial_rotary_factor": 0.5' "partial_rotary_factor = 0.5 is not supported"
refuses '"model_type": "qwen2", "is_causal": false' "is_causal = false is not supported"
refuses '"model_type": "llama"' "lm_head.weight"
refuses '"model_type": llama' "line 2 of '$qwen/config.json' is not JSON"

done_testing
