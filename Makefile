# make                  the command, $(BUILD)/bin/nncc, and the runtime, in $(BUILD)/lib
# make demo             compile a spec, link a program with it, check it and time it
# make test             run the tests, or only TESTS="tests/NAME.t tests/unit/NAME.c"
# make test-sanitized   the same under AddressSanitizer and UndefinedBehaviorSanitizer
# make test-threads     the tests of the runtime's threads, under ThreadSanitizer
# make fuzz             the fuzzers; `make bench` and `make bench-growth` are the benchmarks
# make install          see packaging/packaging.mk, for uninstall, dist and deb too
# make lint, format, clean
#
# `demo` and the tests first install the packages that are missing; the others install nothing.

BUILD := build
NNCC := $(BUILD)/bin/nncc
GENERATED := $(BUILD)/generated

CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
# For programs that use CUDA themselves. Building nncc needs none of it.
NVCC ?= nvcc
CUDA_TOOLKIT ?= $(abspath $(dir $(realpath $(shell command -v $(lastword $(NVCC)))))..)
# For compiling and linking nncc itself. CFLAGS would also reach the kernels that it compiles.
VARIANT_FLAGS :=

# These ask on first use, and not before, since the packages may only just have been installed.
DEPENDENCY_CFLAGS = $(eval DEPENDENCY_CFLAGS := $(shell tools/flags.sh cflags))$(DEPENDENCY_CFLAGS)
DEPENDENCY_LIBS = $(eval DEPENDENCY_LIBS := $(shell tools/flags.sh libs))$(DEPENDENCY_LIBS)

WARNINGS := -Wall -Wextra -Wshadow -Wno-missing-field-initializers
SOURCE_FLAGS = -std=c11 -D_POSIX_C_SOURCE=200809L -fopenmp $(WARNINGS) \
	-Icompiler -Iruntime -Iinclude -isystem $(GENERATED) $(DEPENDENCY_CFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(VARIANT_FLAGS) -MMD -MP
LINK = $(CC) -fopenmp $(CFLAGS) $(VARIANT_FLAGS) $(LDFLAGS)
RUNTIME_LIBS = -ljansson -ldl -pthread $(LDLIBS)
COMPILER_LIBS = $(DEPENDENCY_LIBS) -lprotobuf-c -lxxhash -lm $(RUNTIME_LIBS)

RUNTIME_SOURCES := $(sort $(wildcard runtime/*.c runtime/*/*.c))
COMPILER_SOURCES := $(sort $(wildcard compiler/*/*.c compiler/*/*/*.c))
UNIT_TEST_SOURCES := $(sort $(wildcard tests/unit/*.c))
EMBEDDED_FILES := $(sort $(wildcard templates/*.in templates/*/*.in templates/*/*/*.in)) \
	include/nncc/abi.h runtime/system/driver.h runtime/system/device_abi.h

objects_of = $(patsubst %.c,$(BUILD)/objects/%.o,$1)
RUNTIME_OBJECTS := $(call objects_of,$(RUNTIME_SOURCES))
MAIN_OBJECT := $(call objects_of,compiler/cli/main.c)
# All that the command and the unit tests share.
COMMON_OBJECTS := $(filter-out $(MAIN_OBJECT),$(call objects_of,$(COMPILER_SOURCES))) \
	$(BUILD)/objects/embedded.o $(GENERATED)/schema.pb-c.o $(RUNTIME_OBJECTS)
ALL_OBJECTS := $(MAIN_OBJECT) $(COMMON_OBJECTS) $(call objects_of,$(UNIT_TEST_SOURCES))

# Rules report in one short line each, or with V=1 in full.
step = $(if $(V),,@printf '  %-6s %s\n' $1 $@ && )mkdir -p $(@D) &&

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all objects demo test run-tests test-sanitized test-threads clean FORCE

all: $(NNCC) $(BUILD)/lib/libnncc.a $(BUILD)/lib/libnncc.so

objects: $(ALL_OBJECTS)

$(BUILD)/packages-found: tools/setup.sh
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' tools/setup.sh --check build
	@mkdir -p $(@D) && touch $@

# Changes only when a file comes or goes, which no timestamp would show.
FILE_LIST := $(BUILD)/file-list
$(FILE_LIST): FORCE
	@mkdir -p $(@D) && list='$(COMPILER_SOURCES) $(RUNTIME_SOURCES) $(EMBEDDED_FILES)' && \
		{ [ "$$list" = "$$(cat $@ 2>/dev/null)" ] || echo "$$list" >$@; }

$(BUILD)/objects/%.o: %.c Makefile | $(BUILD)/packages-found
	$(call step,cc) $(COMPILE) -c $< -o $@

$(BUILD)/objects/embedded.c: tools/embed.sh $(EMBEDDED_FILES) $(FILE_LIST)
	$(call step,embed) tools/embed.sh $(EMBEDDED_FILES) >$@

$(BUILD)/objects/embedded.o: $(BUILD)/objects/embedded.c | $(BUILD)/packages-found
	$(call step,cc) $(COMPILE) -c $< -o $@

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: compiler/onnx/%.proto | $(BUILD)/packages-found
	$(call step,protoc) protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(GENERATED)/schema.pb-c.o: $(GENERATED)/schema.pb-c.c
	$(call step,cc) $(COMPILE) -c $< -o $@

# The helpers of every family call those of basics.lua, so it comes first.
$(GENERATED)/helpers.lua.inc: compiler/onnx/helpers/basics.lua \
	$(sort $(wildcard compiler/onnx/helpers/*.lua))
$(GENERATED)/library.lua.inc: compiler/spec/library.lua
$(GENERATED)/helpers.lua.inc $(GENERATED)/library.lua.inc:
	$(call step,embed) printf '%s,' $$(for file in $^; do od -An -v -tu1 <$$file; echo 10; done) 0 >$@

$(call objects_of,$(wildcard compiler/onnx/read*.c)): $(GENERATED)/schema.pb-c.h
$(call objects_of,compiler/onnx/helpers.c): $(GENERATED)/helpers.lua.inc
$(call objects_of,compiler/spec/library.c): $(GENERATED)/library.lua.inc

$(NNCC): $(MAIN_OBJECT) $(COMMON_OBJECTS)
	$(call step,link) $(LINK) $^ $(COMPILER_LIBS) -o $@

# The runtime is merged into one object in which only the nncc_ names stay global. So neither
# library can clash with a host's symbols, and the names inside need no prefix.
$(RUNTIME_OBJECTS): COMPILE += -fPIC -fno-lto
$(BUILD)/objects/nncc.o: $(RUNTIME_OBJECTS) $(FILE_LIST)
	$(call step,merge) $(CC) -r -nostdlib $(RUNTIME_OBJECTS) -o $@ && \
		$(OBJCOPY) --wildcard --keep-global-symbol='nncc_*' $@

$(BUILD)/lib/libnncc.a: $(BUILD)/objects/nncc.o
	$(call step,ar) rm -f $@ && $(AR) rcsD $@ $<

# A second make does the work, so that it starts after the setup, and in parallel unless told how.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN))
SETUP = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' tools/setup.sh

demo:
	@$(SETUP) build
	@$(MAKE) $(PARALLEL) $(BUILD)/examples/residual_block/residual_block
	$(BUILD)/examples/residual_block/residual_block

TESTS := $(sort $(wildcard tests/*.t tests/*/*.t)) $(UNIT_TEST_SOURCES)
TEST_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(TESTS))

$(UNIT_TEST_SOURCES:%.c=$(BUILD)/%): $(BUILD)/%: $(BUILD)/objects/%.o $(COMMON_OBJECTS)
	$(call step,link) $(LINK) $^ $(COMPILER_LIBS) -o $@

$(call objects_of,$(UNIT_TEST_SOURCES)): COMPILE += -Itests

test:
	@$(SETUP) test
	@$(MAKE) $(PARALLEL) run-tests

# A test that runs make must not inherit this one's variables.
run-tests: all $(TEST_PROGRAMS)
	@unset MAKEFLAGS MAKELEVEL MFLAGS; \
		NNCC='$(abspath $(NNCC))' BUILD='$(abspath $(BUILD))' CC='$(CC)' \
		VARIANT_FLAGS='$(VARIANT_FLAGS)' prove -j2 --timer --exec '' $(TEST_PROGRAMS)

# A sanitizer's usual exit status, 1, would pass for the refusal of a bad spec.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
test-sanitized:
	@ASAN_OPTIONS=exitcode=99:intercept_tls_get_addr=0 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
		$(MAKE) test BUILD=$(BUILD)/sanitized VARIANT_FLAGS='$(VARIANT_FLAGS) -O1 $(SANITIZERS)'

test-threads:
	@TSAN_OPTIONS=halt_on_error=1 $(MAKE) test \
		TESTS='tests/unit/jit_races.c tests/unit/session_races.c' \
		BUILD=$(BUILD)/threads VARIANT_FLAGS='$(VARIANT_FLAGS) -O1 -fsanitize=thread'

clean:
	rm -rf $(BUILD)

include $(filter-out $(BUILD)/%,$(sort $(wildcard */*.mk tests/*/*.mk examples/*/*.mk)))
-include $(ALL_OBJECTS:.o=.d)
