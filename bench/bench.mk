# `make bench` races nncc against oneDNN. `make bench BENCH_FLAGS=--help` lists the options.
# With no options it also times the JIT, which `make bench-jit` does alone.

BENCH_FLAGS ?=
BENCH_PEERS := $(abspath $(BUILD)/peers)
BENCH_ONEDNN := $(BENCH_PEERS)/lib/libdnnl.so
BENCH_RACE := $(BUILD)/bench/race
BENCH_JIT := $(BUILD)/bench/jit

time_jit = rm -rf $(BENCH_JIT)-cache && $(BENCH_JIT) $(NNCC) specs $(BENCH_JIT)-cache

.PHONY: bench bench-jit
bench: $(BENCH_RACE) $(NNCC) $(if $(BENCH_FLAGS),,$(BENCH_JIT))
	@$(if $(BENCH_FLAGS),,$(time_jit) && echo)
	@$(BENCH_RACE) --nncc $(NNCC) --specs specs --output $(BUILD)/bench $(BENCH_FLAGS)

.PHONY: bench-sweep
bench-sweep: $(BENCH_RACE) $(NNCC)
	@$(BENCH_RACE) --nncc $(NNCC) --specs specs --output $(BUILD)/bench --sweep 100 --threads 1 \
	    $(BENCH_FLAGS)

bench-jit: $(BENCH_JIT) $(NNCC)
	@$(time_jit)

# Distributions carry an oneDNN that is years old, and would flatter nncc.
$(BENCH_ONEDNN):
	@command -v micromamba >/dev/null || { \
	    echo "make bench needs micromamba on the PATH, to install oneDNN from conda-forge." >&2; \
	    exit 1; }
	micromamba create --yes --quiet --prefix $(BENCH_PEERS) \
	    --override-channels --channel conda-forge 'onednn=*=omp*'

$(BENCH_RACE): bench/main.c
$(BENCH_JIT): bench/jit/main.c $(BUILD)/lib/libnncc.a

# The program's OpenMP runtime comes first in the loader's search, so oneDNN shares its threads.
# -O2 comes last because the loop that measures the peak must keep its sums in registers.
$(BENCH_RACE) $(BENCH_JIT): $(filter-out bench/main.c,$(wildcard bench/*.[ch])) \
		include/nncc/abi.h bench/bench.mk $(BENCH_ONEDNN)
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_POSIX_C_SOURCE=200809L -Wall -Wextra -Wshadow $(CFLAGS) -O2 -fopenmp \
	    -Iinclude -isystem $(BENCH_PEERS)/include -o $@ $(filter %.c,$^) $(filter %.a,$^) \
	    $(BENCH_ONEDNN) -Wl,-rpath,$(BENCH_PEERS)/lib $(RUNTIME_LIBS) -lm
