# The GPU simulator: `make $(BUILD)/gpusim/libcuda.so.1`. See docs/simulator.md.

GPUSIM := $(BUILD)/gpusim/libcuda.so.1
GPUSIM_SOURCES := $(sort $(wildcard tests/gpusim/*.c))
GPUSIM_OBJECTS := $(GPUSIM_SOURCES:tests/gpusim/%.c=$(BUILD)/gpusim/objects/%.o)

# It takes the driver's prototypes from the toolkit, and so is built only where there is one.
GPUSIM_TOOLKIT := $(patsubst %/bin/nvcc,%,$(realpath $(shell command -v $(or $(NVCC),nvcc))))
GPUSIM_SOURCE_FLAGS = -std=c11 -D_POSIX_C_SOURCE=200809L $(WARNINGS) \
	$(addprefix -isystem ,$(GPUSIM_TOOLKIT:%=%/include))

# It runs where it is built, and each rounding in it is deliberate. Of VARIANT_FLAGS it takes only
# the warnings, since a sanitized library could be loaded only by sanitized programs.
GPUSIM_CFLAGS ?= -O3 -g -march=native
GPUSIM_MATH := -ffp-contract=off -fno-math-errno -fno-trapping-math
$(BUILD)/gpusim/objects/floating.o $(BUILD)/gpusim/objects/numbers.o: GPUSIM_MATH += -frounding-math

$(BUILD)/gpusim/objects/%.o: tests/gpusim/%.c tests/gpusim/gpusim.mk
	$(call step,cc) $(CC) $(GPUSIM_SOURCE_FLAGS) $(GPUSIM_CFLAGS) $(GPUSIM_MATH) -fPIC \
		-fno-semantic-interposition $(filter -W%,$(VARIANT_FLAGS)) -MMD -MP -c $< -o $@

# It stays loaded, as a driver does, and appears whole, since other programs may be using it.
$(GPUSIM): $(GPUSIM_OBJECTS) tests/gpusim/exports.map
	$(call step,link) $(CC) $(GPUSIM_CFLAGS) -shared -pthread \
		-Wl,-soname,$(@F),-z,nodelete,-z,defs,--version-script=tests/gpusim/exports.map \
		$(GPUSIM_OBJECTS) -lm -o $@.new && mv $@.new $@

$(BUILD)/gpusim/objects/%.passed: $(BUILD)/gpusim/objects/%.o .clang-tidy tests/gpusim/.clang-tidy
	$(call step,tidy) clang-tidy --quiet tests/gpusim/$*.c -- \
		$(GPUSIM_SOURCE_FLAGS) -fno-caret-diagnostics && touch $@

ifneq ($(GPUSIM_TOOLKIT),)
run-tests: $(GPUSIM)
objects: $(GPUSIM_OBJECTS)
lint-tidy: $(GPUSIM_OBJECTS:.o=.passed)
endif

-include $(GPUSIM_OBJECTS:.o=.d)
