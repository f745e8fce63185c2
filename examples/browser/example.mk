# make browser MODEL=resnet18.onnx LABELS=labels.txt   build the page, in $(BUILD)/examples/browser

BROWSER := $(BUILD)/examples/browser
WASM_CC ?= clang --target=wasm32-wasi --sysroot=/usr

# MODEL_FLAGS are more options for nncc, such as --weight-type f16.
.PHONY: browser
browser: $(NNCC)
	@[ -n "$$MODEL" ] || { echo 'name an image classifier: make browser MODEL=FILE.onnx' >&2; exit 2; }
	CC='$(WASM_CC)' CFLAGS= $(NNCC) build "$$MODEL" --target wasm --emit shared --rename classify \
		--name classifier -o $(BROWSER)/generated $(MODEL_FLAGS) \
		$$(tools/one_sample.sh $(NNCC) "$$MODEL" $(MODEL_FLAGS))
	cp examples/browser/index.html examples/browser/*.mjs $(BROWSER)
	cp $(BROWSER)/generated/libclassifier.wasm $(BROWSER)/classifier.wasm
	cat -- "$${LABELS:-/dev/null}" >$(BROWSER)/labels.txt
	@echo 'To see it, run: python3 -m http.server --bind 127.0.0.1 --directory $(BROWSER)'
