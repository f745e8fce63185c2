# make train-fashion-mnist       build the example and run it, with the options in TRAIN_FLAGS
# make train-fashion-mnist-mpi   the same on RANKS processes, each with RANK_BATCH images of a batch

MPICC ?= mpicc
MPIRUN ?= mpirun
RANKS ?= 2
RANK_BATCH ?= 25
# More options for `nncc build`.
TRAIN_SPEC_FLAGS ?=

FASHION_MNIST := $(BUILD)/examples/train_fashion_mnist
FASHION_MNIST_MPI := $(BUILD)/examples/train_fashion_mnist_mpi
FASHION_MNIST_SPECS := examples/train_fashion_mnist/fashion_mnist.lua specs/training.lua
FASHION_MNIST_SOURCES := $(wildcard examples/train_fashion_mnist/*.[ch])

link_fashion_mnist = $1 -std=c11 -fopenmp $(WARNINGS) $(CFLAGS) $(VARIANT_FLAGS) -I$(@D) \
	$(filter-out %.h,$^) -lz -lm -o $@

# The options are in a file that changes only when they do, which no timestamp would show.
$(FASHION_MNIST_MPI)/flags: SPLIT_FLAGS = -D split=true -D batch=$(RANK_BATCH)
$(FASHION_MNIST)/flags $(FASHION_MNIST_MPI)/flags: FORCE
	@mkdir -p $(@D) && flags='-I specs $(SPLIT_FLAGS) $(TRAIN_SPEC_FLAGS)' && \
		{ [ "$$flags" = "$$(cat $@ 2>/dev/null)" ] || echo "$$flags" >$@; }

$(FASHION_MNIST)/libfashion_mnist.a $(FASHION_MNIST_MPI)/libfashion_mnist.a: %/libfashion_mnist.a: \
		$(FASHION_MNIST_SPECS) $(NNCC) %/flags
	$(NNCC) build $< $$(cat $*/flags) -o $*

$(FASHION_MNIST)/train_fashion_mnist: $(filter-out %/step_mpi.c,$(FASHION_MNIST_SOURCES)) \
		$(FASHION_MNIST)/libfashion_mnist.a
	$(call link_fashion_mnist,$(CC))

$(FASHION_MNIST_MPI)/train_fashion_mnist_mpi: \
		$(filter-out %/step_alone.c,$(FASHION_MNIST_SOURCES)) $(FASHION_MNIST_MPI)/libfashion_mnist.a
	$(call link_fashion_mnist,$(MPICC))

.PHONY: train-fashion-mnist train-fashion-mnist-mpi
train-fashion-mnist: $(FASHION_MNIST)/train_fashion_mnist
	$< --output $(FASHION_MNIST)/fashion_mnist.safetensors $(TRAIN_FLAGS)

train-fashion-mnist-mpi: $(FASHION_MNIST_MPI)/train_fashion_mnist_mpi
	$(MPIRUN) -n $(RANKS) $< --output $(FASHION_MNIST_MPI)/fashion_mnist.safetensors $(TRAIN_FLAGS)
