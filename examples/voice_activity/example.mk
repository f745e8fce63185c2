# make voice-activity SILERO=silero_vad.onnx   build the example on that model

VOICE_ACTIVITY := $(BUILD)/examples/voice_activity

# The copy changes whenever SILERO names other bytes, which no timestamp would show.
$(VOICE_ACTIVITY)/silero.onnx: FORCE
	$(if $(SILERO),,$(error name the model with SILERO=FILE; see examples/voice_activity/README.md))
	@mkdir -p $(@D) && { cmp -s -- "$$SILERO" $@ || cat -- "$$SILERO" >$@; }

$(VOICE_ACTIVITY)/libvad.a: $(VOICE_ACTIVITY)/silero.onnx $(NNCC)
	$(NNCC) build $< --inputs 'input=f32[1,576],state=f32[2,1,128]' --constant sr=16000 \
		--carry stateN=state --rename vad --name vad -o $(@D)

$(VOICE_ACTIVITY)/voice_activity: $(wildcard examples/voice_activity/*.[ch]) \
		$(VOICE_ACTIVITY)/libvad.a
	$(CC) -std=c11 $(WARNINGS) $(CFLAGS) $(VARIANT_FLAGS) -I$(@D) $(filter-out %.h,$^) \
		-lsndfile -lsamplerate -lm -o $@

.PHONY: voice-activity
voice-activity: $(VOICE_ACTIVITY)/voice_activity
