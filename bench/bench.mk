# make bench            every benchmark below, one after another
# make bench-kernels    single operators against oneDNN; so is `make bench` with BENCH_FLAGS
# make bench-sweep      100 convolutions drawn at random, against oneDNN
# make bench-networks   the networks in specs/, against ONNX Runtime and ncnn
# make bench-onnx       PyTorch's exports, compiled straight from ONNX, against ONNX Runtime
# make bench-published  models from Hugging Face, which it downloads, against ONNX Runtime
# make bench-ranges     one library for every length, against that and builds of one length
# make bench-quantized  trained int8 networks, also downloaded, against that and OpenVINO
# make bench-narrow     linear layers with f16, bf16, 8-bit and 4-bit weights, against f32
# make bench-attention  attention, against PyTorch and ONNX Runtime
# make bench-decoding   a language model, also downloaded, against llama.cpp
# make bench-tuning     the cost model's choices against those of `nncc tune`
# make bench-training   a training step of examples/train_fashion_mnist, against PyTorch
# make bench-jit        how long the JIT takes to give a kernel
# make bench-python     what the Python package adds to a call
#
# BENCH_FLAGS=--help lists the options of each but bench-jit. All but bench-python add to
# BENCH_RESULTS, where a workload's last result holds, and which a whole `make bench` starts afresh.
# From that file:
#
# make bench-tables     prints the tables of docs/performance.md
# make bench-chart      redraws docs/performance.svg

BENCH_FLAGS ?=
BENCH := $(BUILD)/bench
BENCH_RESULTS ?= $(BENCH)/results.jsonl
BENCHMARKS := $(addprefix bench-,kernels sweep networks onnx published ranges quantized \
	narrow attention decoding tuning training jit python)

.PHONY: bench build-bench bench-tables bench-chart $(BENCHMARKS)

# Nothing may be compiling, or racing, while something else is timed.
ifeq ($(BENCH_FLAGS),)
bench: build-bench
	@rm -f $(BENCH_RESULTS)
	@failed=0; for benchmark in $(BENCHMARKS); do \
	    $(MAKE) -j1 $$benchmark || failed=1; echo; done; exit $$failed
else
bench: bench-kernels
endif

bench-tables:
	@python3 -B bench/report.py tables $(BENCH_RESULTS)

bench-chart:
	@python3 -B bench/report.py chart $(BENCH_RESULTS) >$(BENCH)/performance.svg
	cp $(BENCH)/performance.svg docs/performance.svg

# $1 is the new environment's folder, and $2 its packages.
conda_forge = command -v micromamba >/dev/null || { \
	    echo "The benchmarks need micromamba on the PATH, to install their peers." >&2; exit 1; }; \
	micromamba create --yes --quiet --prefix $1 --override-channels --channel conda-forge $2

# -O2 comes last because the loop that measures the peak must keep its sums in registers.
BENCH_COMPILE = $(CC) -std=c11 -D_POSIX_C_SOURCE=200809L $(WARNINGS) $(CFLAGS) -O2 \
	-fopenmp -Iinclude

# The benchmarks in C

BENCH_PEERS := $(abspath $(BUILD)/peers)
BENCH_ONEDNN := $(BENCH_PEERS)/lib/libdnnl.so
BENCH_RACE := $(BENCH)/race
BENCH_JIT := $(BENCH)/jit

race = $(BENCH_RACE) --nncc $(NNCC) --specs specs --output $(BENCH) --results $(BENCH_RESULTS)

build-bench: $(BENCH_RACE) $(BENCH_JIT) $(NNCC)

bench-kernels: $(BENCH_RACE) $(NNCC)
	@$(race) $(BENCH_FLAGS)

bench-sweep: $(BENCH_RACE) $(NNCC)
	@$(race) --sweep 100 --threads 1 $(BENCH_FLAGS)

bench-jit: $(BENCH_JIT) $(NNCC)
	@rm -rf $(BENCH_JIT)-cache && $(BENCH_JIT) $(NNCC) specs $(BENCH_JIT)-cache $(BENCH_RESULTS)

# Distributions carry an oneDNN that is years old, and would flatter nncc.
$(BENCH_ONEDNN):
	@$(call conda_forge,$(BENCH_PEERS),'onednn=*=omp*')

$(BENCH_RACE): bench/main.c
$(BENCH_JIT): bench/jit/main.c $(BUILD)/lib/libnncc.a

# The program's OpenMP runtime comes first in the loader's search, so oneDNN shares its threads.
$(BENCH_RACE) $(BENCH_JIT): $(filter-out bench/main.c,$(wildcard bench/*.[ch])) \
		include/nncc/abi.h bench/bench.mk $(BENCH_ONEDNN)
	$(call step,cc) $(BENCH_COMPILE) -isystem $(BENCH_PEERS)/include -o $@ $(filter %.c,$^) \
	    $(filter %.a,$^) $(BENCH_ONEDNN) -Wl,-rpath,$(BENCH_PEERS)/lib $(RUNTIME_LIBS) -lm

# The benchmarks in Python

# An environment apart from oneDNN's, because PyTorch would bring that another OpenMP runtime.
BENCH_PYTHON ?= $(abspath $(BUILD)/python)
BENCH_MODELS ?= $(BUILD)/models
BENCH_TRAINING := $(BENCH)/training/libfashion_mnist.so
BENCH_PYTHON_NEEDS := bench-package $(BENCH)/libsupport.so

python_race = PYTHONPATH=$(BUILD)/package $(BENCH_PYTHON)/bin/python -B bench/$1 --nncc $(NNCC) \
	--output $(BENCH) --results $(BENCH_RESULTS)
race_networks = $(call python_race,networks.py) --models $(BENCH_MODELS)

build-bench: $(BENCH_PYTHON_NEEDS) $(BENCH_TRAINING)

bench-networks: $(BENCH_PYTHON_NEEDS)
	@$(race_networks) specs $(BENCH_FLAGS)

bench-onnx: $(BENCH_PYTHON_NEEDS)
	@$(race_networks) onnx $(BENCH_FLAGS)

bench-published: $(BENCH_PYTHON_NEEDS)
	@$(call python_race,published.py) --models $(BENCH_MODELS) $(BENCH_FLAGS)

bench-ranges: $(BENCH_PYTHON_NEEDS)
	@$(call python_race,ranges.py) --models $(BENCH_MODELS) $(BENCH_FLAGS)

bench-quantized: $(BENCH_PYTHON_NEEDS)
	@$(call python_race,quantized.py) --models $(BENCH_MODELS) $(BENCH_FLAGS)

bench-narrow: $(BENCH_PYTHON_NEEDS)
	@$(call python_race,narrow.py) $(BENCH_FLAGS)

bench-attention: $(BENCH_PYTHON_NEEDS)
	@$(call python_race,attention.py) $(BENCH_FLAGS)

bench-decoding: $(BENCH_PYTHON_NEEDS) $(BENCH_PYTHON)/llama-cpp-installed
	@$(call python_race,decoding.py) --models $(BENCH_MODELS) $(BENCH_FLAGS)

bench-tuning: $(BENCH_PYTHON_NEEDS) $(BENCH_RACE)
	@$(call python_race,tuning.py) $(BENCH_FLAGS)

bench-training: $(BENCH_PYTHON_NEEDS) $(BENCH_TRAINING)
	@$(call python_race,training.py) $(BENCH_FLAGS)

bench-python: $(BENCH_PYTHON_NEEDS)
	@$(call python_race,overhead.py) $(BENCH_FLAGS)

# With that environment's headers, so that the benchmarks need no other Python.
.PHONY: bench-package
bench-package: $(BENCH_PYTHON)/installed $(NNCC)
	@$(MAKE) python-package PYTHON=$(BENCH_PYTHON)/bin/python

# conda-forge has a PyTorch without CUDA. The rest is newer, or only to be had, from its makers.
# ncnn and pnnx also ask for packages that only their demos use, such as OpenCV.
$(BENCH_PYTHON)/installed:
	@$(call conda_forge,$(BENCH_PYTHON),'pytorch-cpu>=2.13' torchvision timm transformers \
	    scikit-image pip)
	$(BENCH_PYTHON)/bin/python -m pip install --quiet onnx onnxscript onnxruntime
	$(BENCH_PYTHON)/bin/python -m pip install --quiet --no-deps ncnn pnnx openvino
	@touch $@

# From source, which gives a llama.cpp that is built for this processor.
$(BENCH_PYTHON)/llama-cpp-installed: $(BENCH_PYTHON)/installed
	$(BENCH_PYTHON)/bin/python -m pip install --quiet --no-binary llama-cpp-python \
	    llama-cpp-python gguf
	@touch $@

$(BENCH)/libsupport.so: bench/foreign/support.c bench/peak.c bench/peak.h include/nncc/abi.h
	$(call step,cc) $(BENCH_COMPILE) -fPIC -shared $(filter %.c,$^) -o $@

$(BENCH_TRAINING): examples/train_fashion_mnist/fashion_mnist.lua specs/training.lua $(NNCC)
	$(call step,nncc) $(NNCC) build $< -I specs --emit shared -o $(@D)
