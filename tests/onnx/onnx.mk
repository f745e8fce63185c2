# The programs behind tests/onnx/*.t.

ONNX_TEST_PROGRAMS := $(BUILD)/tests/onnx/models $(BUILD)/tests/onnx/write
ONNX_TEST_OBJECTS := $(call objects_of,$(wildcard tests/onnx/*.c))

$(ONNX_TEST_OBJECTS): COMPILE += -Itests
$(ONNX_TEST_OBJECTS): $(GENERATED)/schema.pb-c.h

$(ONNX_TEST_PROGRAMS): $(BUILD)/%: $(BUILD)/objects/%.o $(BUILD)/objects/tests/onnx/notation.o \
		$(COMMON_OBJECTS)
	$(call step,link) $(LINK) $^ $(COMPILER_LIBS) -o $@

objects: $(ONNX_TEST_OBJECTS)
run-tests: $(ONNX_TEST_PROGRAMS)
-include $(ONNX_TEST_OBJECTS:.o=.d)
