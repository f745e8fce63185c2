# make bench-cuda           both races below, on the first GPU
# make bench-cuda-layers    ResNet-50's layers against cuDNN and cuBLAS, from CUDA_TOOLKIT
# make bench-cuda-pytorch   whole ResNet-50 and attention against PyTorch, from CUDA_PYTHON
# make build-bench-cuda     only builds the first, which needs no GPU
#
# BENCH_FLAGS goes to a race that is run alone.

BENCH_CUDA := $(BUILD)/bench/race_cuda
# It needs torchvision, and a PyTorch that was built with CUDA.
CUDA_PYTHON ?= python3

.PHONY: bench-cuda bench-cuda-layers bench-cuda-pytorch build-bench-cuda
build-bench-cuda: $(BENCH_CUDA)

bench-cuda: $(BENCH_CUDA) $(NNCC)
	@failed=0; for race in layers pytorch; do \
	    $(MAKE) -j1 bench-cuda-$$race BENCH_FLAGS= || failed=1; echo; done; exit $$failed

bench-cuda-layers: $(BENCH_CUDA) $(NNCC)
	@NNCC_CACHE=$(BUILD)/bench/cache $(BENCH_CUDA) $(NNCC) specs $(BENCH_FLAGS)

bench-cuda-pytorch: $(NNCC)
	@PYTHONPATH=bench $(CUDA_PYTHON) -B bench/cuda/pytorch_race.py --nncc $(NNCC) $(BENCH_FLAGS)

# The second has stand-ins for the peers' functions that need a GPU.
$(BUILD)/tests/cuda/race_cuda: tests/cuda/race/peers.c
$(BENCH_CUDA) $(BUILD)/tests/cuda/race_cuda: $(BUILD)/lib/libnncc.a \
		$(wildcard bench/cuda/*.[ch] bench/support.[ch] bench/timing.[ch])
	$(call step,cc) $(CC) -std=c11 -D_POSIX_C_SOURCE=200809L $(WARNINGS) $(CFLAGS) -fopenmp \
		-Iinclude -Ibench -isystem $(CUDA_TOOLKIT)/include $(filter %.c,$^) $(filter %.a,$^) \
		-L$(CUDA_TOOLKIT)/lib64 -Wl,-rpath,$(CUDA_TOOLKIT)/lib64 -lcudnn -lcublas \
		-L$(CUDA_TOOLKIT)/lib64/stubs -lcuda -ljansson -ldl -lm -o $@
