"""Writes how PyTorch, in f32, continues a text with a language model from Hugging Face. For a
Llama it can also write the weights for llama.cpp."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch
import transformers
from export import write_whole

TEXT = (
    "A compiler turns a program that people can read into one that a processor can run. It first "
    "splits the text into words, then finds how they fit together, and checks that every name is "
    "declared and that every operation has operands of the right type. From that tree it makes a "
    "simpler form, on which it folds constants, removes what is never used, and moves work out of "
    "loops. Last, it picks instructions, orders them so that the processor seldom waits, and "
    "decides which values stay in registers. A good compiler does all of this quickly, and when "
    "the program is wrong it says where and why. The first compilers were written in the fifties, "
    "when many programmers doubted that a machine could"
)
PROMPT_LENGTH, NEW_TOKENS = 128, 64


def write_continuation(model: Any, prompt: list[int], path: Path) -> None:
    """The tokens with the prompt, and the logits that follow each token of the prompt."""
    with torch.no_grad():
        result = model(torch.tensor([prompt]))
        logits, tokens = result.logits[0].numpy(), list(prompt)
        for _ in range(NEW_TOKENS):
            tokens.append(int(result.logits[0, -1].argmax()))
            result = model(torch.tensor([tokens[-1:]]), past_key_values=result.past_key_values)
    np.savez(path, prompt=prompt, continuation=tokens[len(prompt) :], logits=logits)


def write_gguf(model: Any, path: Path) -> None:
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        w = parameter.detach().numpy()
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, and not halves
            w = w.reshape(-1, 2, config.head_dim // 2, w.shape[1]).swapaxes(1, 2).reshape(w.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), w)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("continuation", type=Path)
    parser.add_argument("gguf", type=Path, nargs="?")
    options = parser.parse_args()
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    prompt = transformers.AutoTokenizer.from_pretrained(options.model).encode(TEXT)
    assert len(prompt) >= PROMPT_LENGTH
    if options.gguf:
        write_whole(options.gguf, partial(write_gguf, model))
    write_whole(options.continuation, partial(write_continuation, model, prompt[:PROMPT_LENGTH]))


if __name__ == "__main__":
    main()
