# make bench-growth   checks that nncc's own time grows about as fast as a spec does.

.PHONY: bench-growth
bench-growth: all $(BUILD)/tests/onnx/write
	@BUILD='$(abspath $(BUILD))' tests/limits/growth.sh
