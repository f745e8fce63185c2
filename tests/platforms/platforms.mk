# make test-platforms   test Windows, macOS, the targets for small processors and WebAssembly, and
#                       the examples for a browser and for firmware. TINY and KEYWORDS add the models
#                       of `make bench-cortex-m`. It leaves the commands of tests/emulated built.

.PHONY: test-platforms

# The longest come first, since two run at a time.
PLATFORM_TESTS := $(patsubst %,tests/platforms/%.sh,targets systems tiny browser cmake)
test-platforms:
	@$(SETUP) test platforms
	@$(MAKE) $(PARALLEL) emulated-neon32 emulated-cortex_m emulated-wasm
	@$(MAKE) $(PARALLEL) run-tests TESTS='$(PLATFORM_TESTS)'
