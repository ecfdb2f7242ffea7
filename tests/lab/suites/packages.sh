# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The RPMs, and the Debian packages on machines that have systemd, two kernels and no checkout.
# Each scenario uses what the one before it left in build/.

lab full host
scenario --timeout 3600 rpmlint-clean rpmlint_clean
scenario --timeout 3600 lintian-clean lintian_clean
scenario --timeout 3600 dkms-builds-for-two-kernels tests/lab/installed/make-root build/installed
for kernel in 6.1 6.12; do
	scenario --timeout 1200 "fstab-mount-on-$kernel" fstab_mount $kernel
done
scenario --timeout 1200 stock-returns boot_installed 6.12 stock_returns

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

# boot_installed KERNEL FUNCTION
boot_installed() {
	cat tests/lab/lib/{assert,nfs}.sh tests/lab/installed/checks.sh >"$SCRATCH/script"
	scripts/lab run --root build/installed --kernel "$1" --keep "$SCRATCH/run" \
		"$SCRATCH/script" "$2" "$(<VERSION)"
}

fstab_mount() {
	local console

	boot_installed "$1" after_boot
	console=$(sed -n '/checks passed/,$p' "$SCRATCH/run/client.log")
	assert_match "$console" 'Unmounted .*/mnt'
	assert_match "$console" 'reboot: Power down'
	assert_no_match "$console" 'FAILED|not responding|[Tt]imed out'
}
