"""Language models behind one interface, for decoding.py."""

import ctypes
from collections.abc import Callable, Sequence
from pathlib import Path

import llama_cpp
import nncc
import numpy as np
from racing import Failure, aligned

# Takes tokens and the position of the first. Gives a call that forgets the cache from that position
# on, appends the tokens, and returns the logits of the next.
Decoder = Callable[[Sequence[int], int], Callable[[], np.ndarray]]


def zeros(argument: nncc.Argument) -> np.ndarray:
    return aligned(np.zeros(argument.shape, argument.dtype))


def llama(library: Path, threads: int) -> Decoder:
    """A build of specs/llama.lua."""
    prompt, token = (nncc.load(library, f"llama_{x}", threads=threads) for x in ("prompt", "token"))
    caches = {name: zeros(each) for name, each in token.inputs.items() if each.role == "inout"}

    def bind(tokens: Sequence[int], position: int) -> Callable[[], np.ndarray]:
        model = prompt if len(tokens) > 1 else token
        call = model.bind(np.array(tokens, np.int32), position, **caches)
        return lambda: call()["logits"]

    return bind


def carried_gpt2(library: Path, threads: int) -> Decoder:
    """A build of hub.py's DistilGPT2 with --carry, for one token."""
    model = nncc.load(library, threads=threads)
    caches = {name: zeros(each) for name, each in model.inputs.items() if each.role == "inout"}

    def bind(tokens: Sequence[int], position: int) -> Callable[[], np.ndarray]:
        calls = []
        for past, token in enumerate(tokens, position):
            longer = {name: cache[:, :, : past + 1] for name, cache in caches.items()}
            calls.append(model.bind([[token]], np.ones((1, past + 1), np.int64), **longer))
        return lambda: next(iter([call() for call in calls][-1].values())).ravel()

    return bind


@llama_cpp.llama_log_callback
def ignore_log(_level: int, _text: bytes, _data: ctypes.c_void_p) -> None:
    pass


def narrowed_gguf(source: Path, kind: str) -> Path:
    """Every matrix gets the type, as with --weight-type. By default llama.cpp keeps some wider."""
    llama_cpp.llama_log_set(ignore_log, None)
    path, settings = source.with_stem(kind), llama_cpp.llama_model_quantize_default_params()
    settings.ftype, settings.pure = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}"), True
    if llama_cpp.llama_model_quantize(bytes(source), bytes(path), ctypes.byref(settings)):
        raise Failure(f"llama.cpp cannot write {path}")
    return path


def llama_cpp_decoder(path: Path, threads: int, room: int, uses_flash_attention: bool) -> Decoder:
    llama_cpp.llama_backend_init()
    model = llama_cpp.llama_model_load_from_file(
        bytes(path), llama_cpp.llama_model_default_params()
    )
    settings = llama_cpp.llama_context_default_params()
    settings.n_ctx, settings.n_threads, settings.n_threads_batch = room, threads, threads
    settings.flash_attn_type = int(uses_flash_attention)
    if not (context := model and llama_cpp.llama_init_from_model(model, settings)):
        raise Failure(f"llama.cpp cannot load {path}")
    vocabulary = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))

    def bind(tokens: Sequence[int], position: int) -> Callable[[], np.ndarray]:
        array = (llama_cpp.llama_token * len(tokens))(*tokens)

        def run() -> np.ndarray:
            llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(context), 0, position, -1)
            if llama_cpp.llama_decode(context, llama_cpp.llama_batch_get_one(array, len(array))):
                raise Failure("llama.cpp failed to decode")
            return np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(context, -1), [vocabulary])

        return run

    return bind
