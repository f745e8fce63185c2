# make classify-image IMAGES=photo.jpg   export ResNet-18, build the example and run it

CLASSIFY_IMAGE := $(BUILD)/examples/classify_image
PYTHON ?= python3

$(CLASSIFY_IMAGE)/resnet18.onnx: examples/classify_image/export.py
	$(PYTHON) $< $(@D)

$(CLASSIFY_IMAGE)/libresnet18.a: $(CLASSIFY_IMAGE)/resnet18.onnx $(NNCC)
	$(NNCC) build $< -o $(@D)

$(CLASSIFY_IMAGE)/classify_image: examples/classify_image/main.c $(CLASSIFY_IMAGE)/libresnet18.a
	$(CC) -std=c11 $(WARNINGS) $(CFLAGS) $(VARIANT_FLAGS) -I$(@D) $^ -lstb -lm -o $@

.PHONY: classify-image
classify-image: $(CLASSIFY_IMAGE)/classify_image
	$< $(CLASSIFY_IMAGE)/labels.txt $(IMAGES)
