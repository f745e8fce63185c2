# `make test-cuda-kernels` runs the tests of device code that take too long for `make test`.
.PHONY: test-cuda-kernels
test-cuda-kernels:
	@$(MAKE) test TESTS='$(wildcard tests/cuda/kernels/*.t)'

# A copy of nncc that takes each of a CUDA step's schedules in turn, and not the cheapest.

ROTATING_NNCC := $(BUILD)/tests/cuda/rotating_nncc
ROTATING_OBJECT := $(call objects_of,tests/cuda/rotating.c)

$(ROTATING_NNCC): $(ROTATING_OBJECT) $(MAIN_OBJECT) $(COMMON_OBJECTS)
	$(call step,link) $(LINK) -Wl,--wrap=cuda_schedules,--wrap=cuda_step_schedules $^ \
		$(COMPILER_LIBS) -o $@

run-tests: $(ROTATING_NNCC)
objects: $(ROTATING_OBJECT)

-include $(ROTATING_OBJECT:.o=.d)
