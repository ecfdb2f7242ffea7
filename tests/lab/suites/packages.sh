# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The RPMs; and the Debian packages and "make install", on machines that have systemd.
# Each scenario uses what the one before it left in build/.

lab full host
scenario --timeout 3600 rpmlint-clean rpmlint_clean
scenario --timeout 3600 lintian-clean lintian_clean
scenario --timeout 3600 dkms-builds-for-two-kernels \
	tests/lab/installed/make-root build/installed packages 6.1 6.12
for kernel in 6.1 6.12; do
	scenario --timeout 1200 "fstab-mount-on-$kernel" fstab_mount $kernel
done
scenario --timeout 1200 stock-returns boot_root build/installed 6.12 stock_returns
scenario --timeout 3600 clone-builds tests/lab/installed/make-root build/cloned clone 6.1
scenario --timeout 7500 make-install-in-a-guest boot_root build/cloned 6.1 make_install --timeout 7200

rpmlint_clean() {
	local version

	version=$(<VERSION)
	make rpm
	rpmlint --strict --config rpm/rpmlint.toml build/nfsrdma-{dkms-,tools-,}"$version"-1.*rpm
}

lintian_clean() {
	local package

	make deb
	lintian --allow-root --fail-on error,warning build/nfsrdma-*.deb
	for package in dkms tools; do
		assert_eq "$(dpkg-deb -f build/nfsrdma-"$package"_*.deb Version)" "$(<VERSION)"
	done
}

# boot_root DIRECTORY KERNEL FUNCTION [LAB-OPTION...]
boot_root() {
	cat tests/lab/lib/{assert,nfs}.sh tests/lab/installed/checks.sh >"$SCRATCH/script"
	scripts/lab run --root "$1" --kernel "$2" --keep "$SCRATCH/run" "${@:4}" \
		"$SCRATCH/script" "$3" "$(<VERSION)"
}

fstab_mount() {
	local console

	boot_root build/installed "$1" after_boot
	console=$(sed -n '/checks passed/,$p' "$SCRATCH/run/client.log")
	assert_match "$console" 'Unmounted .*/mnt'
	assert_match "$console" 'reboot: Power down'
	assert_no_match "$console" 'FAILED|not responding|[Tt]imed out'
}
