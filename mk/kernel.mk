# SPDX-License-Identifier: GPL-2.0
# The modules, installing, and the packages.

.PHONY: modules install uninstall modules-install modules-uninstall deb rpm

export DESTDIR

modules:
	@scripts/modules build '$(or $(KDIR),/lib/modules/$(shell uname -r)/build)'

# Through DKMS, unless KDIR names the one kernel to build for.
modules-install:
	@scripts/modules $(if $(KDIR),install '$(KDIR)',install-dkms)

modules-uninstall:
	@scripts/modules uninstall

install: modules-install ctl-install

uninstall: modules-uninstall ctl-uninstall

deb:
	@scripts/deb

rpm:
	@scripts/rpm
