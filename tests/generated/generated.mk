# libclang.t runs this unit test again, with each version of libclang.
run-tests: $(if $(filter %/libclang.t,$(TESTS)),$(BUILD)/tests/unit/toolchain_validate)
