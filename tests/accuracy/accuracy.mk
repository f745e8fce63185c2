# make accuracy   measure each activation's worst error on every target that this CPU runs
#
# STEP=1 tries every f32 value, and ONLY=NAME one activation. See docs/accuracy.md.

.PHONY: accuracy
accuracy: $(NNCC)
	@NNCC='$(NNCC)' CC='$(CC)' tests/accuracy/accuracy.t $(if $(ONLY),--only $(ONLY)) $(or $(STEP),61)
