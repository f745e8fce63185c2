# The pkg-config file, for programs that use the runtime where it was built.

all: $(BUILD)/lib/pkgconfig/nncc.pc

$(BUILD)/lib/pkgconfig/nncc.pc: runtime/runtime.mk compiler/cli/main.c
	$(call step,write) printf '%s\n' 'Name: nncc' 'Description: The nncc runtime' \
		"Version: $$(sed -n 's/^#define VERSION "\(.*\)"/\1/p' compiler/cli/main.c)" \
		'Cflags: -I"$(CURDIR)/include"' 'Libs: -L$${pcfiledir}/.. -lnncc' \
		'Libs.private: $(strip $(RUNTIME_LIBS)) -fopenmp' >$@
