# make                     with nncc installed in /usr or /usr/local
# make -I PREFIX/include   with nncc anywhere else

CFLAGS ?= -O2

include nncc/nncc.mk
$(call nncc_library,generated/smooth,smooth.lua,-D length=8)

impulse: main.c generated/smooth.h generated/libsmooth.a
	$(CC) $(CFLAGS) $(LDFLAGS) -Igenerated main.c generated/libsmooth.a -lm -o $@

.PHONY: clean
clean:
	rm -rf generated impulse
