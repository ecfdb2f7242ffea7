# SPDX-License-Identifier: GPL-2.0
# Makes compat/probed.h: once for a kernel, and again if it or a probe changes.

nfsrdma_probes := $(sort $(wildcard $(src)/compat/probes/*.c))
nfsrdma_needs := SUNRPC SUNRPC_BACKCHANNEL INFINIBAND INFINIBAND_ADDR_TRANS
nfsrdma_lacks := $(strip $(foreach option, $(nfsrdma_needs), \
	$(if $(CONFIG_$(option)),,CONFIG_$(option))))

# Older kernels are compiled as C89.
ifneq ($(filter -std=gnu89, $(KBUILD_CFLAGS)),)
ccflags-y += -std=gnu11 -Wno-declaration-after-statement
endif

nfsrdma_probe_flags = $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
	-include $(srctree)/include/linux/compiler_types.h \
	$(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) $(KBUILD_CFLAGS_MODULE) \
	-DKBUILD_MODNAME='"probe"' -DKBUILD_BASENAME='"probe"' -w -fsyntax-only

quiet_cmd_nfsrdma_probe = PROBE   $@
define cmd_nfsrdma_probe
	mkdir -p $(@D); \
	if [ -n "$(nfsrdma_lacks)" ]; then \
		echo >&2 "nfsrdma: kernel $(KERNELRELEASE) was built without $(nfsrdma_lacks)"; \
		exit 1; \
	fi; \
	for probe in $(nfsrdma_probes); do \
		name=$$(basename $$probe .c | tr a-z A-Z); \
		if $(CC) $(nfsrdma_probe_flags) $$probe; then \
			printf '\043define HAVE_%s 1\n' $$name; \
		fi; \
	done >$@.new 2>$@.log; \
	if ! grep -q HAVE_SUPPORTED $@.new; then \
		$(CC) $(nfsrdma_probe_flags) -x c /dev/null && \
		echo >&2 "nfsrdma: kernel $(KERNELRELEASE) is not supported, and keeps its own rpcrdma: its sunrpc lacks interfaces that RHEL 8.10 and current 5.15 kernels have"; \
		exit 1; \
	fi; \
	mv $@.new $@
endef

targets += compat/probed.h
clean-files += compat/probed.h.log compat/probed.h.new

$(obj)/compat/probed.h: $(nfsrdma_probes) $(objtree)/include/generated/autoconf.h FORCE
	$(call if_changed,nfsrdma_probe)
