# make fuzz   runs libFuzzer, with sanitizers, on each reader of input in turn.
#             FUZZERS chooses among them, FUZZ_SECONDS is the time for each, and FUZZ_OPTIONS
#             goes to libFuzzer.

FUZZERS := safetensors tuning onnx bindings
FUZZ_SECONDS := 600
FUZZ_CC := clang
.PHONY: fuzz fuzz-programs

FUZZ_PROGRAMS = $(FUZZERS:%=$(BUILD)/tests/fuzz/%)
FUZZ_OBJECTS := $(call objects_of,$(wildcard tests/fuzz/*.c))
# Clang does not define the macro by which the arena knows to leave red zones.
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=fuzzer-no-link $(SANITIZERS) -D__SANITIZE_ADDRESS__

fuzz:
	@$(SETUP) --check build
	@$(MAKE) $(PARALLEL) all $(BUILD)/tests/onnx/write
	@$(MAKE) $(PARALLEL) fuzz-programs BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) CFLAGS= \
		VARIANT_FLAGS='$(FUZZ_FLAGS)'
	@BUILD='$(abspath $(BUILD))' tests/fuzz/run.sh \
		'-max_total_time=$(FUZZ_SECONDS) $(FUZZ_OPTIONS)' $(FUZZERS)

fuzz-programs: $(FUZZ_PROGRAMS)

# From an archive, each takes only what it needs.
$(BUILD)/tests/fuzz/common.a: $(filter-out \
		$(patsubst %,$(BUILD)/objects/compiler/%/%,report trial tuner cli),$(COMMON_OBJECTS))
	$(call step,ar) rm -f $@ && $(AR) rcsD $@ $^

$(FUZZ_PROGRAMS): $(BUILD)/%: $(BUILD)/objects/%.o $(BUILD)/tests/fuzz/common.a
	$(call step,link) $(filter-out -fopenmp,$(LINK)) -fsanitize=fuzzer $^ $(COMPILER_LIBS) -o $@

$(FUZZ_OBJECTS): $(GENERATED)/schema.pb-c.h
objects: $(FUZZ_OBJECTS)
-include $(FUZZ_OBJECTS:.o=.d)
