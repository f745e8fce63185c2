# `make bench-cuda` races nncc against cuDNN and cuBLAS, on the first GPU. `make build-bench-cuda`
# only builds the race, which needs no GPU. CUDA_TOOLKIT is the folder that holds them.

BENCH_CUDA := $(BUILD)/bench/race_cuda

.PHONY: bench-cuda build-bench-cuda
build-bench-cuda: $(BENCH_CUDA)
bench-cuda: $(BENCH_CUDA) $(NNCC)
	@NNCC_CACHE=$(BUILD)/bench/cache $(BENCH_CUDA) $(NNCC) specs

$(BENCH_CUDA): $(wildcard bench/cuda/*.[ch] bench/support.[ch] bench/timing.[ch]) \
		$(BUILD)/lib/libnncc.a
	$(call step,cc) $(CC) -std=c11 -D_POSIX_C_SOURCE=200809L $(WARNINGS) $(CFLAGS) -fopenmp \
		-Iinclude -Ibench -isystem $(CUDA_TOOLKIT)/include $(filter %.c %.a,$^) \
		-L$(CUDA_TOOLKIT)/lib64 -Wl,-rpath,$(CUDA_TOOLKIT)/lib64 -lcudnn -lcublas -lcudart \
		-ljansson -ldl -lm -o $@
