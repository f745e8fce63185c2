"""Turns a prompt into tokens for generate_text, and prints that program's tokens as text."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream


def stop_tokens(checkpoint: Path) -> list[int]:
    """A chat model may name the token that ends its turn only in generation_config.json."""
    tokens: list[int] = []
    for path in filter(Path.exists, (checkpoint / f"{x}config.json" for x in ("", "generation_"))):
        stops = json.loads(path.read_bytes()).get("eos_token_id")
        tokens += [stops] if isinstance(stops, int) else stops or []
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="the folder that the program was built from")
    parser.add_argument("prompt")
    parser.add_argument("--tokens", default="64", help="the most to generate")
    parser.add_argument("--threads", default="1")
    parser.add_argument("--program", default="build/examples/generate_text/generate_text")
    options = parser.parse_args()

    tokenizer = Tokenizer.from_buffer((options.checkpoint / "tokenizer.json").read_bytes())
    prompt = tokenizer.encode(options.prompt).ids
    command = [options.program, "-n", options.tokens, "-t", options.threads]
    command += [f"-s{stop}" for stop in stop_tokens(options.checkpoint)]
    command += map(str, prompt)
    stream = DecodeStream(prompt, skip_special_tokens=True)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as program:
        assert program.stdout and program.stderr
        print(options.prompt, end="", flush=True)
        for line in program.stdout:
            print(stream.step(tokenizer, int(line)) or "", end="", flush=True)
        print(flush=True)
        sys.stderr.buffer.write(program.stderr.read())
    sys.exit(program.returncode)


if __name__ == "__main__":
    main()
