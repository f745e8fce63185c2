# `make jit-images` runs a program that compiles a convolution for each size of image that it meets.
# Run it again to see hits on disk. IMAGE_SIZES sets the sizes.

JIT_IMAGES := $(BUILD)/examples/jit_images/jit_images
IMAGE_SIZES ?= 64x64 224x224 480x640 33x97

$(JIT_IMAGES): examples/jit_images/main.c $(BUILD)/lib/libnncc.a
	$(call step,cc) $(CC) -std=c11 -D_POSIX_C_SOURCE=200809L $(WARNINGS) $(CFLAGS) \
		$(VARIANT_FLAGS) -Iinclude $^ -ljansson -ldl -pthread -o $@

.PHONY: jit-images
jit-images: $(JIT_IMAGES) $(NNCC)
	PATH='$(abspath $(dir $(NNCC)))':"$$PATH" NNCC_CACHE=$(<D)/cache \
		$< examples/jit_images/features.lua $(IMAGE_SIZES)

run-tests: $(JIT_IMAGES)
