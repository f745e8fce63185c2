# make emulated   $(BUILD)/emulated/nncc, whose `run` and `verify` call AArch64 kernels under qemu
#
# `tools/setup.sh cross` installs what it needs.

EMULATED := $(BUILD)/emulated/nncc
EMULATED_PROXY := $(call objects_of,tests/emulated/proxy.c)
EMULATED_FUNCTIONS := main processor_target run_trial \
	nncc_module_open nncc_module_kernel nncc_module_close

.PHONY: emulated
emulated: $(EMULATED) $(EMULATED)-server

$(EMULATED): $(EMULATED_PROXY) $(MAIN_OBJECT) $(COMMON_OBJECTS)
	$(call step,link) $(LINK) $(EMULATED_FUNCTIONS:%=-Wl,--wrap=%) $^ $(COMPILER_LIBS) -o $@

$(EMULATED)-server: tests/emulated/server.c tests/emulated/protocol.h include/nncc/abi.h
	$(call step,cc) aarch64-linux-gnu-gcc -std=c11 -O2 $(WARNINGS) -Iinclude $< -ldl -o $@

run-tests: $(if $(shell command -v aarch64-linux-gnu-gcc),emulated)

-include $(EMULATED_PROXY:.o=.d)
