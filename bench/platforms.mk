# make bench-cortex-m TINY=DIR [KEYWORDS=DIR]   count instructions, flash and RAM on qemu's Cortex-M4
# make bench-wasm                               time two networks under node, against avx2
#
# `tools/setup.sh platforms` installs what they need.

.PHONY: bench-cortex-m bench-wasm

# The folders go by the environment, where nothing in them needs quoting.
TINY ?=
KEYWORDS ?=
export TINY KEYWORDS
bench-cortex-m: $(NNCC)
	@bench/cortex_m/tiny.sh $(NNCC) "$$TINY" "$$KEYWORDS"

BENCH_WASM := $(BUILD)/bench/wasm
BENCH_WASM_KERNELS := resnet18 mobilenet_v2
bench_wasm_build = $(NNCC) build specs/$(*:18=).lua --emit shared --name $* --no-validate -o $(@D)

$(BENCH_WASM)/native: bench/wasm/native.c
	$(call step,cc) $(CC) -std=c11 -D_POSIX_C_SOURCE=200809L -O2 $(WARNINGS) -Iinclude $< -ldl -lm -o $@

$(BENCH_WASM)/lib%.so: $(NNCC)
	$(call step,nncc) CFLAGS= $(bench_wasm_build) --target avx2

$(BENCH_WASM)/lib%.wasm: $(NNCC)
	$(call step,nncc) CC='$(WASM_CC)' CFLAGS= $(bench_wasm_build) --target wasm

bench-wasm: $(BENCH_WASM)/native $(foreach kind,so wasm,$(BENCH_WASM_KERNELS:%=$(BENCH_WASM)/lib%.$(kind)))
	node bench/wasm/race.mjs $(BENCH_WASM) $(BENCH_WASM_KERNELS)
