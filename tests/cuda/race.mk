# The races of bench/cuda, on the simulator and at small sizes. The peers there are stand-ins, so
# these check the races themselves, and their times mean nothing.
#
# make test-race-layers    needs cuDNN and cuBLAS, as the race does
# make test-race-pytorch   uses the PyTorch of the CPU's benchmarks

.PHONY: test-race-layers test-race-pytorch

test-race-layers: $(BUILD)/tests/cuda/race_cuda $(BUILD)/gpusim/libcuda.so.1
	@$(MAKE) test TESTS=tests/cuda/race/layers.t

test-race-pytorch: $(BENCH_PYTHON)/installed $(BUILD)/gpusim/libcuda.so.1 $(NNCC)
	LD_LIBRARY_PATH=$(BUILD)/gpusim PYTHONPATH=bench:bench/cuda $(BENCH_PYTHON)/bin/python -B \
		tests/cuda/race/simulated.py --nncc $(NNCC) --rounds 1 $(BENCH_FLAGS)
