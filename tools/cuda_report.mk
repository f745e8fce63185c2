# `make cuda-report` checks the quality of CUDA code, with no GPU. `make cuda-figures` is its part on
# whole networks, and `make cuda-layers` that on ResNet-50's layers. For the latter, REPORT_BATCH sets
# the batch size, which decides the tiles and how long the simulator takes.

REPORT_BATCH ?= 1
REPORT_TOOLS := $(abspath $(BUILD)/disassembler)
REPORT_NEEDS := $(if $(shell command -v cuobjdump),,$(REPORT_TOOLS)/bin/cuobjdump)

.PHONY: cuda-report cuda-figures cuda-layers
cuda-report: cuda-figures cuda-layers

cuda-figures: $(NNCC) $(REPORT_NEEDS)
	@PATH="$$PATH:$(REPORT_TOOLS)/bin" python3 tools/cuda_figures.py $(NNCC)

cuda-layers: $(NNCC) $(BUILD)/gpusim/libcuda.so.1 $(REPORT_NEEDS)
	@PATH="$$PATH:$(REPORT_TOOLS)/bin" tools/cuda_report.sh $(abspath $(BUILD)) $(REPORT_BATCH)

# Some installations of the toolkit leave its disassembler out.
$(REPORT_TOOLS)/bin/cuobjdump:
	@command -v micromamba >/dev/null || { \
	    echo "make cuda-report needs cuobjdump on the PATH, or micromamba to install it." >&2; \
	    exit 1; }
	micromamba create --yes --quiet --prefix $(REPORT_TOOLS) \
	    --override-channels --channel conda-forge cuda-cuobjdump=13.0 cuda-nvdisasm=13.0
