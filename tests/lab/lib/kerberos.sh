# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An MIT KDC in the server, and mounts that use it.

# The daemons tell only syslog why they refuse.
keep_syslog() {
	rm -f /dev/log
	setsid socat -u UNIX-RECV:/dev/log "CREATE:$SCRATCH/syslog.$LAB_ROLE" &>/dev/null &
	wait_for 60 test -S /dev/log
}

show_syslog() {
	pkill -f '^socat -u UNIX-RECV:/dev/log'
	sed 's/<[0-9]*>/\n/g' "$SCRATCH/syslog.$LAB_ROLE"
	echo
}

write_krb5_conf() {
	cat >/etc/krb5.conf <<-EOF
		[libdefaults]
		default_realm = LAB.TEST
		dns_lookup_kdc = false
		rdns = false
		dns_canonicalize_hostname = false
		permitted_enctypes = aes128-cts-hmac-sha1-96 aes256-cts-hmac-sha1-96
		[realms]
		LAB.TEST = {
		kdc = $SERVER
		database_name = /run/kdc/principal
		key_stash_file = /run/kdc/stash
		}
	EOF
	modprobe rpcsec_gss_krb5
	mkdir -p /run/rpc_pipefs
	mountpoint -q /run/rpc_pipefs || mount -t rpc_pipefs sunrpc /run/rpc_pipefs
}

start_kdc() {
	write_krb5_conf
	export KRB5_KDC_PROFILE=/dev/null
	rm -rf /run/kdc /etc/krb5.keytab
	mkdir /run/kdc
	kdb5_util create -s -P "$RANDOM$RANDOM"
	kadmin.local <<-EOF
		addprinc -randkey nfs/server.lab.test
		addprinc -randkey nfs/client.lab.test
		ktadd nfs/server.lab.test
		ktadd -k $SCRATCH/client.keytab nfs/client.lab.test
	EOF
	krb5kdc
	rpc.svcgssd -p nfs/server.lab.test
	mkdir -m 1777 /export-tmpfs/secure
	sed -i 's/(rw,/(sec=krb5:krb5i:krb5p,rw,/' /etc/exports
	exportfs -r
}

stop_kdc() {
	pkill -x krb5kdc
	pkill -x rpc.svcgssd
	cp /lab/exports /etc/exports
	exportfs -r
}

stop_gssd() {
	pkill -CONT -x rpc.gssd
	unmount_all
	pkill -x rpc.gssd
	umount -l /run/rpc_pipefs
}

pipes_exist() {
	compgen -G '/run/rpc_pipefs/nfs/clnt*/krb5' >/dev/null
}

# rpc.gssd looks for a mount's "gssd" pipe, then for the older "krb5" one. If
# the kernel makes both in between, it takes the older, never learns the
# kernel's ciphers, and refuses the mount. So it waits until both are there.
gss_mount() {
	local pid

	pkill -STOP -x rpc.gssd
	nfs_mount "$@" &
	pid=$!
	wait_for 60 pipes_exist
	pkill -CONT -x rpc.gssd
	wait $pid
}

start_kerberos() {
	both keep_syslog
	defer both show_syslog
	server start_kdc
	defer server stop_kdc
	write_krb5_conf
	# The debug kernel takes longer than the default 5 s to make a context.
	setsid rpc.gssd -T 60 -U 120 -p /run/rpc_pipefs -k "$SCRATCH/client.keytab"
	defer stop_gssd
}
