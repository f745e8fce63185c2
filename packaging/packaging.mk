# make install     put nncc under $(DESTDIR)$(PREFIX), in a tree that may be moved afterwards
# make uninstall   remove it from there
# make dist        $(BUILD)/nncc-VERSION.tar.gz, of the sources
# make deb         $(BUILD)/nncc_VERSION_ARCHITECTURE.deb

PREFIX ?= /usr/local

.PHONY: install uninstall dist deb

# So that `sudo make install` has nothing left to build.
all: $(BUILD)/packaging/nncc.1 $(BUILD)/packaging/nncc-config-version.cmake

$(BUILD)/packaging/nncc.1: packaging/manual.sh $(NNCC)
	$(call step,write) $< $(NNCC) >$@

$(BUILD)/packaging/%.cmake: packaging/cmake/%.cmake.in compiler/cli/main.c
	$(call step,write) sed 's/@VERSION@/$(VERSION)/' $< >$@

PACKAGING = BUILD=$(BUILD) VERSION=$(VERSION) SONAME=$(SONAME)

install deb: all

# The path goes by the environment, where nothing in it needs quoting.
install uninstall: export NNCC_DESTINATION = $(DESTDIR)$(PREFIX)
install uninstall:
	@$(PACKAGING) packaging/install.sh $@ "$$NNCC_DESTINATION"

dist deb:
	@$(PACKAGING) packaging/$@.sh
