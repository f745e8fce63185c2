# make generate-text CHECKPOINT=FOLDER [ROOM=2048] [LLAMA_FLAGS='--weight-type int4']

GENERATE_TEXT := $(BUILD)/examples/generate_text
ROOM ?= 2048

# It always builds, because no timestamp shows that CHECKPOINT names another model.
$(GENERATE_TEXT)/libllama.a: $(NNCC) FORCE
	$(if $(CHECKPOINT),,$(error name the model with CHECKPOINT=FOLDER; see examples/generate_text/README.md))
	$(NNCC) build specs/llama.lua -D checkpoint="$$(realpath -- "$$CHECKPOINT")" -D room=$(ROOM) \
		-D count=1..$$(($(ROOM) < 128 ? $(ROOM) : 128)) $(LLAMA_FLAGS) -o $(@D)

$(GENERATE_TEXT)/generate_text: examples/generate_text/main.c $(GENERATE_TEXT)/libllama.a
	$(CC) -std=c11 $(WARNINGS) $(CFLAGS) $(VARIANT_FLAGS) -fopenmp -I$(@D) $^ -lm -o $@

.PHONY: generate-text
generate-text: $(GENERATE_TEXT)/generate_text
