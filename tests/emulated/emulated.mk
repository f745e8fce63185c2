# make emulated          $(BUILD)/emulated/nncc, whose `run` and `verify` call neon kernels under qemu
# make emulated-TARGET   $(BUILD)/emulated/nncc-TARGET, the same for avx512 under Bochs, for neon32 and
#                        cortex_m under qemu, and for wasm under node
# make test-avx512       test the avx512 target with that, on any processor
#
# `tools/setup.sh cross platforms` installs what they need.

EMULATED := $(BUILD)/emulated/nncc
EMULATED_TARGETS := avx512 neon32 cortex_m wasm
EMULATED_COMMANDS := $(EMULATED) $(EMULATED_TARGETS:%=$(EMULATED)-%)
EMULATED_FUNCTIONS := main processor_target processor_has_dot_products this_system run_trial \
	nncc_module_open nncc_module_kernel nncc_module_close

.PHONY: emulated $(EMULATED_TARGETS:%=emulated-%) test-avx512
emulated: $(EMULATED) $(EMULATED)-server
$(EMULATED_TARGETS:%=emulated-%): emulated-%: $(EMULATED)-% $(EMULATED)-%-server

# The longest come first, since two run at a time.
AVX512_TESTS := $(patsubst %,tests/emulated/avx512_%.sh,winograd schedules depthwise helpers bytes)
test-avx512:
	@$(SETUP) test cross
	@$(MAKE) $(PARALLEL) emulated-avx512
	@$(MAKE) $(PARALLEL) run-tests TESTS='$(AVX512_TESTS)'

emulated_parts = $(EMULATED)$1.o $(EMULATED)$1-server
emulated_by_qemu = qemu-$1 -E LD_BIND_NOW=1 -L /usr/$(EMULATED_TRIPLE) -cpu $2
EMULATED_COMPILER = $(EMULATED_TRIPLE)-gcc

$(EMULATED).o: EMULATED_TARGET = neon
$(call emulated_parts): EMULATED_TRIPLE = aarch64-linux-gnu
$(EMULATED).o: EMULATOR = $(call emulated_by_qemu,aarch64,cortex-a53)
$(EMULATED).o: EMULATED_DOTS_OPTIONS = -cpu cortex-a76

# Its server's own processor has no AVX, so that no kernel can run anywhere but in Bochs, and the C
# library picks the same routines on every host.
$(call emulated_parts,-avx512): EMULATED_TRIPLE = x86_64-linux-gnu
$(EMULATED)-avx512.o: EMULATOR = $(call emulated_by_qemu,x86_64,Nehalem)
$(EMULATED)-avx512-server: tests/emulated/bochs.c tests/emulated/bochs_rom.S

# A Cortex-A has the instructions of the DSP extension too, and a system with guard pages.
$(call emulated_parts,-neon32) $(call emulated_parts,-cortex_m): EMULATED_TRIPLE = arm-linux-gnueabihf
$(EMULATED)-neon32.o: EMULATOR = $(call emulated_by_qemu,arm,cortex-a9)
$(EMULATED)-cortex_m.o: EMULATOR = $(call emulated_by_qemu,arm,cortex-a7)
$(EMULATED)-cortex_m.o: EMULATED_COMPILER = $(EMULATED_TRIPLE)-gcc -mfpu=vfpv4-d16

$(EMULATED)-wasm.o: EMULATED_COMPILER = $(WASM_CC)
$(EMULATED)-wasm.o: EMULATOR = node
$(EMULATED)-wasm-server: tests/emulated/server.mjs
	$(call step,ln) ln -sf $(abspath $<) $@

$(EMULATED_COMMANDS:=.o): tests/emulated/proxy.c tests/emulated/emulated.mk | $(BUILD)/packages-found
	$(call step,cc) $(COMPILE) -DTARGET='"$(or $(EMULATED_TARGET),$(@:$(EMULATED)-%.o=%))"' \
		-DCOMPILER='"$(EMULATED_COMPILER)"' -DEMULATOR='"$(EMULATOR)"' \
		-DDOTS='"$(EMULATED_DOTS_OPTIONS)"' -c $< -o $@

$(EMULATED_COMMANDS): %: %.o $(MAIN_OBJECT) $(COMMON_OBJECTS)
	$(call step,link) $(LINK) $(EMULATED_FUNCTIONS:%=-Wl,--wrap=%) $^ $(COMPILER_LIBS) -o $@

$(filter-out %-wasm-server,$(EMULATED_COMMANDS:=-server)): tests/emulated/server.c \
	$(wildcard tests/emulated/*.h) include/nncc/abi.h
	$(call step,cc) $(EMULATED_TRIPLE)-gcc -std=c11 -O2 $(WARNINGS) -fPIE -pie -Iinclude \
		$(filter-out %.h,$^) -ldl -o $@

run-tests: $(if $(shell command -v aarch64-linux-gnu-gcc),emulated)

-include $(EMULATED_COMMANDS:=.d)
