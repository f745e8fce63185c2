# make emulated          $(BUILD)/emulated/nncc, whose `run` and `verify` call neon kernels under qemu
# make emulated-avx512   $(BUILD)/emulated/nncc-avx512, which calls avx512 kernels under Bochs
# make test-avx512       test the avx512 target with that, on any processor
#
# `tools/setup.sh cross` installs what they need.

EMULATED := $(BUILD)/emulated/nncc
EMULATED_AVX512 := $(EMULATED)-avx512
EMULATED_COMMANDS := $(EMULATED) $(EMULATED_AVX512)
EMULATED_FUNCTIONS := main processor_target processor_has_dot_products run_trial \
	nncc_module_open nncc_module_kernel nncc_module_close

.PHONY: emulated emulated-avx512 test-avx512
emulated: $(EMULATED) $(EMULATED)-server
emulated-avx512: $(EMULATED_AVX512) $(EMULATED_AVX512)-server

# The longest come first, since two run at a time.
AVX512_TESTS := $(patsubst %,tests/emulated/avx512_%.sh,winograd schedules depthwise helpers bytes)
test-avx512:
	@$(SETUP) test cross
	@$(MAKE) $(PARALLEL) emulated-avx512
	@$(MAKE) $(PARALLEL) run-tests TESTS='$(AVX512_TESTS)'

$(EMULATED).o $(EMULATED)-server: ARCHITECTURE := aarch64
$(EMULATED).o: PROXY_FLAGS := -DTARGET='"neon"' -DQEMU_CPU='"cortex-a53"' -DDOTS_CPU='"cortex-a76"'

# Its server's own processor has no AVX, so that no kernel can run anywhere but in Bochs, and the C
# library picks the same routines on every host.
$(EMULATED_AVX512).o $(EMULATED_AVX512)-server: ARCHITECTURE := x86_64
$(EMULATED_AVX512).o: PROXY_FLAGS := -DTARGET='"avx512"' -DQEMU_CPU='"Nehalem"' -DDOTS_CPU=QEMU_CPU
$(EMULATED_AVX512)-server: tests/emulated/bochs.c tests/emulated/bochs_rom.S

$(EMULATED_COMMANDS:=.o): tests/emulated/proxy.c tests/emulated/emulated.mk | $(BUILD)/packages-found
	$(call step,cc) $(COMPILE) -DARCHITECTURE='"$(ARCHITECTURE)"' $(PROXY_FLAGS) -c $< -o $@

$(EMULATED_COMMANDS): %: %.o $(MAIN_OBJECT) $(COMMON_OBJECTS)
	$(call step,link) $(LINK) $(EMULATED_FUNCTIONS:%=-Wl,--wrap=%) $^ $(COMPILER_LIBS) -o $@

$(EMULATED_COMMANDS:=-server): tests/emulated/server.c $(wildcard tests/emulated/*.h) include/nncc/abi.h
	$(call step,cc) $(ARCHITECTURE)-linux-gnu-gcc -std=c11 -O2 $(WARNINGS) -fPIE -pie -Iinclude \
		$(filter-out %.h,$^) -ldl -o $@

run-tests: $(if $(shell command -v aarch64-linux-gnu-gcc),emulated)

-include $(EMULATED_COMMANDS:=.d)
