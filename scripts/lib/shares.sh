# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The host's directories that a guest mounts: /share, and the checkout on /src.
# QEMU serves them over 9p. For a kernel without 9p, a virtiofsd serves each.

declare -A OPTION KERNEL
VIRTIOFSD_PIDS=()

# shares_type client|server
shares_type() {
	if [[ -e ${KERNEL[$1]}/needs-virtiofs ]]; then echo virtiofs; else echo 9p; fi
}

shares_tags() {
	echo share
	[[ -n ${OPTION[root]} ]] || echo src
}

# virtiofsd_exec ROLE TAG
# The guest's root can write wherever the daemon can, so the checkout is made read-only for it.
virtiofsd_exec() {
	local program source=$RUN/share access=rw cache=none unshare=(unshare --mount)

	program=$(PATH=/usr/libexec:/usr/lib/qemu:$PATH command -v virtiofsd) ||
		die "a kernel without 9p needs virtiofsd, which is not installed"
	[[ $2 == share ]] || source=$TOP access=ro cache=always
	((!EUID)) || unshare+=(--map-auto --map-root-user)
	cd "$RUN/machine" || return
	mkdir "$1.$2.dir"
	# The daemon keeps a lock file under /run, named after its socket.
	# shellcheck disable=SC2016 # the inner shell expands them
	exec "${unshare[@]}" sh -ec 'mount -o "bind,$1" "$2" "$3"; mount -t tmpfs tmpfs /run
		shift 3; exec setpriv --pdeathsig KILL "$@"' sh $access "$source" "$1.$2.dir" \
		"$program" --socket-path="$1.$2" -o "source=${PWD//,/\\,}/$1.$2.dir,cache=$cache,sandbox=chroot"
}

# shares_start client|server
shares_start() {
	local tag log=$RUN/virtiofsd.txt

	[[ $(shares_type "$1") == virtiofs ]] || return 0
	for tag in $(shares_tags); do
		virtiofsd_exec "$1" "$tag" </dev/null >>"$log" 2>&1 &
		VIRTIOFSD_PIDS+=($!)
		until [[ -S $RUN/machine/$1.$tag ]]; do
			kill -0 $! 2>/dev/null || die "virtiofsd did not start: $(tail -n 1 "$log")"
			sleep 0.05
		done
	done
}

# shares_arguments client|server
# Prints QEMU's arguments, one on a line.
shares_arguments() {
	local tag

	if [[ $(shares_type "$1") == 9p ]]; then
		printf '%s\n' -virtfs local,path=../share,mount_tag=share,security_model=none
		[[ -n ${OPTION[root]} ]] || printf '%s\n' -virtfs \
			"local,path=${TOP//,/,,},mount_tag=src,security_model=none,readonly=on,multidevs=remap"
		return
	fi
	printf '%s\n' -object "memory-backend-memfd,id=ram,size=${OPTION[memory]}M,share=on" \
		-machine memory-backend=ram
	for tag in $(shares_tags); do
		printf '%s\n' -chardev "socket,id=$tag,path=$1.$tag" -device "vhost-user-fs-pci,chardev=$tag,tag=$tag"
	done
}
