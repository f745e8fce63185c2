# `make lint` and `make format`. Each check is also a target of its own.

LINTS := lint-format lint-layers lint-gcc lint-clang lint-tidy lint-lua lint-shell lint-python \
	lint-native
.PHONY: lint format $(LINTS)

project_files = $(sort $(shell find $(wildcard .ci bench compiler examples include packaging python \
	runtime specs tests tools) -type f \( $1 \)))
C_FILES = $(call project_files,-name '*.[ch]' -o -name '*.cpp')
LUA_FILES = $(call project_files,-name '*.lua')
SHELL_FILES = $(call project_files,-name '*.sh' -o -name '*.t' -o -path .ci/run \
	-o -path packaging/bash/nncc)
PYTHON_FILES = $(call project_files,-name '*.py' -o -name '*.pyi')

# Debian does not package these tools, so only CI, which sets STRICT, insists on them.
if_installed = if command -v $(firstword $1) >/dev/null; then $1; else \
	echo '$(firstword $1) is not installed: its check did not run' >&2; [ -z '$(STRICT)' ]; fi

lint:
	@$(SETUP) --check lint
	@$(MAKE) $(PARALLEL) --keep-going --output-sync=target $(LINTS)

format:
	@clang-format -i $(C_FILES)
	@$(if $(PYTHON_FILES),$(call if_installed,ruff format --no-cache $(PYTHON_FILES)))

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-layers:
	@tools/check_layers.sh

lint-gcc lint-clang: lint-%:
	@$(MAKE) --silent objects CC=$* BUILD=$(BUILD)/lint/$* VARIANT_FLAGS='-Werror -g0'

# At its default of 225,000 states for each function, the analyzer would take a fifth of CI's time.
TIDY_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=100000

# An object stands in for its source and headers, so a file is checked again only when they change.
lint-tidy: $(patsubst %.c,$(BUILD)/lint/tidy/%.passed,$(COMPILER_SOURCES) $(RUNTIME_SOURCES))
$(BUILD)/lint/tidy/%.passed: $(BUILD)/objects/%.o .clang-tidy
	$(call step,tidy) clang-tidy --quiet $*.c -- $(SOURCE_FLAGS) $(TIDY_FLAGS) && touch $@

lint-lua:
	@luacheck --quiet $(LUA_FILES)
	@$(call if_installed,lua-language-server --check specs --checklevel Warning \
		--logpath $(abspath $(BUILD))/lint/lua --metapath $(abspath $(BUILD))/lint/lua/meta)

# SC2317 takes a function that is called through a helper, such as `ok`, for unreachable.
lint-shell:
	@shellcheck --external-sources --exclude=SC2317 $(SHELL_FILES)

# Each folder is a program of its own to mypy, since two may have modules of one name. The package is
# one, and the others import it.
MYPY = mypy --cache-dir $(BUILD)/lint/mypy --ignore-missing-imports
lint-python: export MYPYPATH = python
lint-python:
	@$(call if_installed,ruff check --no-cache $(PYTHON_FILES))
	@$(call if_installed,ruff format --no-cache --check $(PYTHON_FILES))
	@$(call if_installed,$(MYPY) --disallow-untyped-defs python)
	@for folder in $(filter-out python/%,$(sort $(dir $(PYTHON_FILES)))); do \
		$(call if_installed,$(MYPY) $$folder) || exit; done

# The package's C needs Python's headers, which come with python3-config.
lint-native:
	@$(call if_installed,python3-config --includes >/dev/null && $(MAKE) --silent \
		BUILD=$(BUILD)/lint/native VARIANT_FLAGS='-Werror -g0' \
		$(NATIVE_SOURCES:%.c=$(BUILD)/lint/native/lint/tidy/%.passed))
