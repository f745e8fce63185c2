# From a spec to a static library, and from that to a program that needs only libc and libm.

RESIDUAL_BLOCK := $(BUILD)/examples/residual_block

$(RESIDUAL_BLOCK)/libresidual_block.a: specs/residual_block.lua $(NNCC)
	$(NNCC) build $< -o $(@D)

$(RESIDUAL_BLOCK)/residual_block: examples/residual_block/main.c \
		$(RESIDUAL_BLOCK)/libresidual_block.a
	$(CC) -std=c11 $(WARNINGS) $(CFLAGS) $(VARIANT_FLAGS) -I$(@D) $^ -lm -o $@
