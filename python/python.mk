# make python-package   the package nncc in $(BUILD)/package, for PYTHONPATH; a wheel holds just that
# make wheel            $(BUILD)/wheel/nncc_compiler-*.whl, which carries the libraries that it needs
#
# No other target needs these, and only they need Python.

PYTHON ?= python3
PYTHON_INCLUDE = $(eval PYTHON_INCLUDE := \
	$(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))'))$(PYTHON_INCLUDE)

PACKAGE := $(BUILD)/package/nncc
NATIVE_SOURCES := $(sort $(wildcard python/native/*.c))
NATIVE_OBJECTS := $(call objects_of,$(NATIVE_SOURCES))
NATIVE_MODULE := $(BUILD)/objects/python/_native.abi3.so

.PHONY: python-package wheel

$(NATIVE_OBJECTS) $(NATIVE_SOURCES:%.c=$(BUILD)/lint/tidy/%.passed): \
	private SOURCE_FLAGS += -fPIC -isystem '$(PYTHON_INCLUDE)'

# It holds the runtime's objects, because it also needs the cache's locks and a GPU's memory.
$(NATIVE_MODULE): $(NATIVE_OBJECTS) $(RUNTIME_OBJECTS) python/native/exports.map
	$(call step,link) $(filter-out -fopenmp,$(LINK)) -shared $(filter %.o,$^) \
		-Wl,--version-script=python/native/exports.map $(RUNTIME_LIBS) -o $@

# It is made afresh, so that no file outlives its source. The JIT knows nncc by its date.
python-package: $(NATIVE_MODULE) $(NNCC)
	@rm -rf $(PACKAGE)
	@install -Dp -m 644 -t $(PACKAGE) python/nncc/*.py python/nncc/*.pyi python/nncc/py.typed
	@install -Dp -m 644 -t $(PACKAGE)/compare python/nncc/compare/*.py
	@install -Dp -m 644 -t $(PACKAGE)/share/nncc/specs specs/*.lua
	@install -Dps -t $(PACKAGE) $(NATIVE_MODULE)
	@install -Dps -t $(PACKAGE)/bin $(NNCC)

WHEEL_TOOLS := $(BUILD)/wheel-tools

$(WHEEL_TOOLS)/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet auditwheel patchelf
	@touch $@

wheel: $(WHEEL_TOOLS)/installed
	@rm -rf $(BUILD)/wheel
	NNCC_BUILD=$(BUILD) $(WHEEL_TOOLS)/bin/pip wheel --quiet --no-deps -w $(BUILD)/wheel/unrepaired .
	. $(WHEEL_TOOLS)/bin/activate && auditwheel repair -w $(BUILD)/wheel $(BUILD)/wheel/unrepaired/*.whl
	@rm -r $(BUILD)/wheel/unrepaired

-include $(NATIVE_OBJECTS:.o=.d)
