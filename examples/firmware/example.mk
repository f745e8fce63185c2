# make firmware MODEL=keywords.onnx [FEATURES=speech.raw]   run a keyword spotter on qemu's Cortex-M4

FIRMWARE := $(BUILD)/examples/firmware
FIRMWARE_CORE := -mcpu=cortex-m4 -mfloat-abi=hard

.PHONY: firmware
firmware: $(NNCC)
	@[ -n "$$MODEL" ] || { echo 'name the keyword spotter: make firmware MODEL=FILE.onnx' >&2; exit 2; }
	CC=arm-none-eabi-gcc AR=arm-none-eabi-ar CFLAGS='$(FIRMWARE_CORE)' $(NNCC) build "$$MODEL" \
		--target cortex_m --rename spotter --name spotter -o $(FIRMWARE) \
		$$(tools/one_sample.sh $(NNCC) "$$MODEL")
	arm-none-eabi-gcc -std=c11 -O2 $(WARNINGS) $(FIRMWARE_CORE) --specs=rdimon.specs \
		-T examples/firmware/board.ld -Wl,--gc-sections -I$(FIRMWARE) examples/firmware/*.c \
		$(FIRMWARE)/libspotter.a -lm -o $(FIRMWARE)/firmware
	$(if $(value FEATURES),cp -- "$$FEATURES" $(FIRMWARE)/features)
	cd $(FIRMWARE) && qemu-system-arm -M mps2-an386 -display none -semihosting -icount shift=0 \
		-kernel firmware $(if $(value FEATURES),-append features)
