# `make demo-cuda`: from a spec to a static library with device code, and from that to a program.
# The library needs only libc; the program uses the driver's API, for its memory and its stream.

CUDA_BLOCK := $(BUILD)/examples/cuda_block

.PHONY: demo-cuda
demo-cuda: $(CUDA_BLOCK)/cuda_block
	$<

$(CUDA_BLOCK)/libblock.a: examples/cuda_block/block.lua $(NNCC)
	$(NNCC) build $< --target sm_75,sm_80,sm_90 -o $(@D)

$(CUDA_BLOCK)/cuda_block: examples/cuda_block/main.c $(CUDA_BLOCK)/libblock.a
	$(CC) -std=c11 $(WARNINGS) $(CFLAGS) $(VARIANT_FLAGS) -I$(@D) \
		-isystem $(CUDA_TOOLKIT)/include $^ -L$(CUDA_TOOLKIT)/lib64/stubs -lcuda -lm -o $@
