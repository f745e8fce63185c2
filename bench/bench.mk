# `make bench` races nncc against oneDNN. `make bench BENCH_FLAGS=--help` lists the options.

BENCH_FLAGS ?=
BENCH_PEERS := $(abspath $(BUILD)/peers)
BENCH_ONEDNN := $(BENCH_PEERS)/lib/libdnnl.so
BENCH_RACE := $(BUILD)/bench/race

.PHONY: bench
bench: $(BENCH_RACE) $(NNCC)
	@$(BENCH_RACE) --nncc $(NNCC) --specs specs --output $(BUILD)/bench $(BENCH_FLAGS)

# Distributions carry an oneDNN that is years old, and would flatter nncc.
$(BENCH_ONEDNN):
	@command -v micromamba >/dev/null || { \
	    echo "make bench needs micromamba on the PATH, to install oneDNN from conda-forge." >&2; \
	    exit 1; }
	micromamba create --yes --quiet --prefix $(BENCH_PEERS) \
	    --override-channels --channel conda-forge 'onednn=*=omp*'

# The program's OpenMP runtime comes first in the loader's search, so oneDNN shares its threads.
# -O2 comes last because the loop that measures the peak must keep its sums in registers.
$(BENCH_RACE): $(wildcard bench/*.[ch]) include/nncc/abi.h bench/bench.mk $(BENCH_ONEDNN)
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_POSIX_C_SOURCE=200809L -Wall -Wextra -Wshadow $(CFLAGS) -O2 -fopenmp \
	    -Iinclude -isystem $(BENCH_PEERS)/include -o $@ $(filter %.c,$^) \
	    $(BENCH_ONEDNN) -Wl,-rpath,$(BENCH_PEERS)/lib -ldl -lm
