# Rules that build libraries with nncc, for GNU Make 4.3 or later:
#
#     include nncc/nncc.mk
#     $(call nncc_library,FOLDER/NAME,SPEC...,OPTIONS)
#
# defines how to make FOLDER/NAME.h and FOLDER/libNAME.a. The paths are written as in a rule, and
# the options as in a recipe. The call reads CC, CFLAGS, AR, NVCC and these, so set them before it:
#
#     NNCC          the command; by default the one that was installed with this file
#     NNCC_TARGET   by default `native`, or `cross` if CC is a cross compiler
#     NNCC_FLAGS    options for every library
#
# Names that start with `nncc.` are private.

ifeq ($(filter grouped-target,$(.FEATURES)),)
$(error nncc.mk needs GNU Make 4.3 or later)
endif

nncc.quote = '$(subst ','\'',$1)'
nncc.same = $(and $(findstring $1,$2),$(findstring $2,$1))

# Make's functions split at every space, so an escaped one is hidden from them.
nncc.hide = $(subst \ ,<nncc.space>,$(strip $1))
nncc.show = $(subst <nncc.space>,\ ,$1)
nncc.plain = $(subst \:,:,$(subst <nncc.space>, ,$1))
nncc.words = $(foreach path,$1,$(call nncc.quote,$(call nncc.plain,$(path))))

# This file's path is the longest end of the list that names a file: it too may hold spaces.
nncc.neighbour := $(shell path=$(call nncc.quote,$(value MAKEFILE_LIST)); \
	until [ -f "$$path" ] || [ "$$path" = "$${path#* }" ]; do path=$${path#* }; done; \
	path=$$(realpath -e -- "$$(dirname -- "$$path")/../../bin/nncc" 2>/dev/null) && \
	printf '%s' "$$path")
NNCC ?= $(or $(nncc.neighbour),nncc)

nncc.triple = $(shell $(CC) $(CFLAGS) -dumpmachine 2>/dev/null)
nncc.foreign = $(filter-out $(shell uname -m)-%,$1)$(if $(findstring linux,$1),,$1)
NNCC_TARGET ?= $(if $(call nncc.foreign,$(nncc.triple)),cross,native)

# Compared for equality, since a package's files can be older than what its predecessor built.
nncc.identity = $(shell stat -L -c '%s %.9Y' \
	"$$(command -v $(call nncc.quote,$(NNCC)))" 2>/dev/null)

nncc.setting = $(if $($1),$1=$(call nncc.quote,$($1)))

# $(call nncc.command,FOLDER/NAME,SPECS,OPTIONS), with hidden spaces.
nncc.command = $(foreach nncc.name,CC CFLAGS AR NVCC,$(call nncc.setting,$(nncc.name))) \
	$(call nncc.quote,$(NNCC)) build --target $(NNCC_TARGET) $(NNCC_FLAGS) $3 \
	-o $(call nncc.words,$(dir $1)) --name $(call nncc.words,$(notdir $1)) \
	--depfile $(call nncc.words,$1.nncc.d) -- $(call nncc.words,$2)

# Make parts the arguments of `call` at every comma, so those of `--outputs a,b` are put back.
nncc.comma := ,
nncc.later_arguments := $(shell seq 4 999)
nncc.options = $3$(subst <nncc.join> ,,$(foreach nncc.n,$(nncc.given) last,$(nncc.argument)))
nncc.given = $(foreach nncc.n,$(nncc.later_arguments),$(if $($(nncc.n)),$(nncc.n)))
nncc.argument = $(if $(filter-out last,$(nncc.n)),$(nncc.comma)$($(nncc.n))<nncc.join>)

# A bare one in a depfile's path, as in rate=0.1/net.lua, would turn its rule into an assignment.
nncc.equals := =

# The depfile tells when a file has changed, and the record when the command or nncc has. This text
# is given to `eval` unexpanded, so that no path or option is ever read as Make's syntax.
define nncc.rules
nncc.goal := $(.DEFAULT_GOAL)
nncc.stem := $(call nncc.hide,$1)
nncc.outputs := $(call nncc.show,$(dir $(nncc.stem))lib$(notdir $(nncc.stem)).a $(nncc.stem).h)
nncc.run := $(call nncc.command,$(nncc.stem),$(call nncc.hide,$2),$(nncc.options))
nncc.record := $(nncc.identity) $(nncc.run)
nncc.recorded := $(file <$(call nncc.plain,$(nncc.stem).nncc.command))

$(nncc.outputs): private nncc.own_run := $(nncc.run)
$(nncc.outputs): private nncc.own_record := $(call nncc.quote,$(nncc.record))
$(nncc.outputs): private nncc.own_stem := $(call nncc.words,$(nncc.stem))
$(nncc.outputs) &: $2 $(if $(call nncc.same,$(nncc.record),$(nncc.recorded)),,nncc.force)
	@rm -f -- $(nncc.own_stem).nncc.command
	$(nncc.own_run)
	@sed -i -e 's/=/$$(nncc.equals)/g' -- $(nncc.own_stem).nncc.d
	@printf '%s' $(nncc.own_record) >$(nncc.own_stem).nncc.command

-include $(call nncc.show,$(nncc.stem).nncc.d)
.PHONY: nncc.force
.DEFAULT_GOAL := $(nncc.goal)
endef

nncc_library = $(if $(and $(strip $1),$(strip $2)),$(eval $(value nncc.rules)), \
	$(error nncc_library needs FOLDER/NAME and at least one spec))
