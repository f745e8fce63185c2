# make streaming-audio   build the example

STREAMING_AUDIO := $(BUILD)/examples/streaming_audio

$(STREAMING_AUDIO)/libeffect.a: examples/streaming_audio/effect.lua $(NNCC)
	$(NNCC) build $< -D samples=1..512 -o $(@D)

$(STREAMING_AUDIO)/streaming_audio: $(wildcard examples/streaming_audio/*.[ch]) \
		$(STREAMING_AUDIO)/libeffect.a
	$(CC) -std=c11 $(WARNINGS) $(CFLAGS) $(VARIANT_FLAGS) -I$(@D) $(filter-out %.h,$^) -lm -o $@

.PHONY: streaming-audio
streaming-audio: $(STREAMING_AUDIO)/streaming_audio
