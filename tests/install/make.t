#!/bin/sh
# The Make fragment, with awkward paths throughout.
. tests/install/common.sh
. "$project/tests/install/rebuilds.sh"

prefix=$scratch/$awkward/prefix
install_to "$prefix"
mkdir "$awkward/project"
cd "$awkward/project" || exit 1
write_project

products=$PWD/out\ $awkward
cat >Makefile <<'END'
out := out\ it's\ "é"\ $$x
include nncc/nncc.mk
NNCC_FLAGS = --no-validate
$(call nncc_library,$(out)/net,my\ net.lua,-I 'my modules' --tuning net.tuning -D gain=$(GAIN))
$(call nncc_library,$(out)/model,model.onnx)

$(out)/program: main.c $(out)/net.h $(out)/libnet.a $(out)/model.h $(out)/libmodel.a
	$(CC) -I"$$PRODUCTS" main.c -L"$$PRODUCTS" -lnet -lmodel -o "$$PRODUCTS/program"
END
build() {
    gain=$1
    shift
    PRODUCTS=$products make -j8 -I "$prefix/include" GAIN="$gain" "$@"
}
check_rebuilds "$prefix"

ok "make -q knows that all is up to date" build 2 -q
exits "and that CFLAGS matters" 1 build 2 -q CFLAGS=-O1
run build 3 -n
is "nncc runs once for a library and its header" "$(echo "$stdout" | grep -c "^CC=.* build ")" 1
ok "make -n changes nothing" build 2 -q
touch -t 200001010000 "$prefix/bin/nncc"
exits "an nncc that is older than the library is noticed too" 1 build 2 -q

mkdir rate=0.1
cp "$project"/examples/make_and_cmake/*.lua rate=0.1
cat >Makefile <<'END'
include nncc/nncc.mk
all: libsmooth.a
$(call nncc_library,smooth,rate=0.1/smooth.lua,-D length=8 --no-validate)
END
ok "a spec whose path has an equals sign" build 1
ok "is then up to date" build 1 -q
touch -d tomorrow rate=0.1/taps.lua
exits "until its module changes" 1 build 1 -q

# shellcheck disable=SC2016 # for Make
printf 'include nncc/nncc.mk\n$(call nncc_library,net,)\n' >Makefile
run build 1
contains "a call with no spec is refused" "$stderr" "Makefile:2: *** nncc_library needs"

done_testing
