# make train-fashion-mnist   build the example and run it, with the options in TRAIN_FLAGS

FASHION_MNIST := $(BUILD)/examples/train_fashion_mnist
FASHION_MNIST_SPECS := examples/train_fashion_mnist/fashion_mnist.lua specs/training.lua

$(FASHION_MNIST)/libfashion_mnist.a: $(FASHION_MNIST_SPECS) $(NNCC)
	$(NNCC) build $< -I specs -o $(@D)

$(FASHION_MNIST)/train_fashion_mnist: $(wildcard examples/train_fashion_mnist/*.[ch]) \
		$(FASHION_MNIST)/libfashion_mnist.a
	$(CC) -std=c11 -fopenmp $(WARNINGS) $(CFLAGS) $(VARIANT_FLAGS) -I$(@D) \
		$(filter-out %.h,$^) -lz -lm -o $@

.PHONY: train-fashion-mnist
train-fashion-mnist: $(FASHION_MNIST)/train_fashion_mnist
	$< --output $(FASHION_MNIST)/fashion_mnist.safetensors $(TRAIN_FLAGS)
