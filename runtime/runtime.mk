# The shared runtime and its pkg-config file. Links make $(BUILD) look like an installed tree, so
# the same files serve in both.

VERSION := $(shell sed -n 's/^.define VERSION "\(.*\)"/\1/p' compiler/cli/main.c)
# The number changes only if a program that was linked with an earlier release would break.
SONAME := libnncc.so.0

all: $(BUILD)/lib/pkgconfig/nncc.pc

$(BUILD)/lib/libnncc.so.$(VERSION): $(BUILD)/objects/nncc.o
	$(call step,link) $(filter-out -fopenmp,$(LINK)) -shared -Wl,-soname,$(SONAME) $< \
		$(RUNTIME_LIBS) -o $@

$(BUILD)/lib/$(SONAME): $(BUILD)/lib/libnncc.so.$(VERSION)
$(BUILD)/lib/libnncc.so: $(BUILD)/lib/$(SONAME)
$(BUILD)/lib/$(SONAME) $(BUILD)/lib/libnncc.so:
	$(call step,ln) ln -sf $(<F) $@

$(BUILD)/lib/pkgconfig/nncc.pc: runtime/runtime.mk compiler/cli/main.c | $(BUILD)/include
	$(call step,write) printf '%s\n' 'prefix=$${pcfiledir}/../..' \
		'includedir=$${prefix}/include' 'libdir=$${prefix}/lib' '' \
		'Name: nncc' 'Description: The nncc runtime' 'Version: $(VERSION)' \
		'Cflags: -I$${includedir}' 'Libs: -L$${libdir} -lnncc' \
		'Libs.private: $(strip $(RUNTIME_LIBS))' >$@

$(NNCC): | $(BUILD)/share/nncc/specs

$(BUILD)/include $(BUILD)/share/nncc/specs:
	$(call step,ln) ln -sfnr $(@F) $@
