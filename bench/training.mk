# `make bench-training` races the training step of examples/train_fashion_mnist against PyTorch's.
# A plain `make bench` starts with it. TRAINING_BENCH_FLAGS=--help lists the options.

# An environment of its own, because PyTorch would bring oneDNN another OpenMP runtime.
BENCH_PYTORCH := $(BENCH_PEERS)/pytorch
BENCH_TRAINING := $(BUILD)/bench/training

ifeq ($(BENCH_FLAGS),)
bench: bench-training
endif

# Under `make -j bench`, nothing may still be compiling while this is timed.
bench-training: | $(if $(filter bench,$(MAKECMDGOALS)),$(BENCH_RACE) $(BENCH_JIT))

.PHONY: bench-training
bench-training: $(BENCH_TRAINING)/libfashion_mnist.so $(BENCH_TRAINING)/libparallel.so \
		$(BENCH_PYTORCH)/bin/python
	@$(BENCH_PYTORCH)/bin/python -B bench/training.py $(BENCH_TRAINING) $(TRAINING_BENCH_FLAGS)

# It lies inside oneDNN's environment, which micromamba will not create in a folder that exists.
$(BENCH_PYTORCH)/bin/python: | $(BENCH_ONEDNN)
	micromamba create --yes --quiet --prefix $(BENCH_PYTORCH) \
	    --override-channels --channel conda-forge pytorch-cpu numpy

$(BENCH_TRAINING)/libfashion_mnist.so: examples/train_fashion_mnist/fashion_mnist.lua \
		specs/training.lua $(NNCC)
	$(NNCC) build $< -I specs --emit shared -o $(@D)

# Exports the header's nncc_openmp, for ctypes. It binds to the OpenMP runtime that PyTorch loaded.
$(BENCH_TRAINING)/libparallel.so: include/nncc/abi.h
	$(call step,cc) echo '__typeof__(nncc_openmp) *const parallel = nncc_openmp;' | \
	    $(CC) -O2 -fopenmp -fPIC -shared -include $< -x c - -o $@
