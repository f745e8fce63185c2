# make test-install   the tests that build nncc again or need CMake, which `make test` leaves out

.PHONY: test-install
test-install:
	@$(MAKE) test TESTS='$(addprefix tests/install/,release.sh cmake.sh toolchains.sh)'
