# Tests that `make test` leaves out, which is why their names do not end in .t:
#
# make test-slow              tensors of more than 2^31 elements, in 10 GB of memory
# make test-large-constants   a library with more than 2 GiB of constants, in 10 GB of memory
# make test-fashion-mnist     the training example on the real data, from Debian's package
# make test-mpi               the same under `mpirun -n 2`

.PHONY: test-slow test-large-constants test-fashion-mnist test-mpi
test-slow:
	@$(MAKE) test TESTS=tests/slow/large_tensors.sh

test-large-constants:
	@$(MAKE) test TESTS=tests/slow/large_constants.sh

test-fashion-mnist:
	@$(SETUP) data
	@$(MAKE) test TESTS=tests/slow/fashion_mnist.sh

test-mpi:
	@$(SETUP) data mpi
	@$(MAKE) test TESTS=tests/slow/fashion_mnist_mpi.sh
