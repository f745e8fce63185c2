# make accuracy        measure each activation's worst error on every target that this CPU runs
# make accuracy-neon   the same for neon, under qemu, on fewer values
#
# STEP=1 tries every f32 value, and ONLY=NAME one activation. See docs/accuracy.md.

.PHONY: accuracy accuracy-neon
accuracy: $(NNCC)
	@NNCC='$(NNCC)' CC='$(CC)' tests/accuracy/accuracy.t $(if $(ONLY),--only $(ONLY)) $(or $(STEP),61)

accuracy-neon: $(NNCC)
	@NNCC='$(NNCC)' CC=aarch64-linux-gnu-gcc TARGETS=neon \
		EMULATOR='qemu-aarch64 -L /usr/aarch64-linux-gnu' \
		tests/accuracy/accuracy.t $(if $(ONLY),--only $(ONLY)) $(or $(STEP),16411)
