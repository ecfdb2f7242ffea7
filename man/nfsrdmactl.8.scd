nfsrdmactl(8) "nfsrdma" "System Administration"

# NAME

nfsrdmactl - inspect, tune and diagnose NFS over RDMA

# SYNOPSIS

*nfsrdmactl* [_command_] [*--json*] [_arguments_]

# DESCRIPTION

*nfsrdmactl* talks to the nfsrdma kernel modules about the network namespace that
it runs in. It does not need *nfsrdmad*(8). Anyone may look; *tune* and
*reconnect* need CAP_NET_ADMIN to change anything. Without a command it runs
*status*.

Every command takes *--json*. *--help* and *--version* do the usual.

# COMMANDS

*status* [_id_|_mountpoint_]
	A line for each connection, with its mounts; then the paths of servers that
	have several, the bytes moved to and from GPU memory, the listeners, and
	whatever needs attention. Where the inline sizes
	differ they read send/receive. With _id_, everything about one
	connection: each value as asked and as negotiated with what limited it, the
	counters, why it has closed, and a latency histogram. It also says whether the
	connection shares receives and, on a server, whether it is privileged, which
	*secure* exports require; where a mean call's time goes; and which call has been
	in flight longest. With _mountpoint_, that for each of the mount's connections.

*status* *--peers*
	A line for each client of this server and for each server that this machine
	mounts, over all its connections, the heaviest first. SHARE is a client's part
	of the time that nfsd spent on all of them, and THROTTLED the time for which a
	limit held its calls back. WEIGHT and LIMIT/S (*max-rpcs*, *max-bandwidth*) are
	blank at the defaults. A client that has left stays listed, with no connections.

*tune* [*--peer* _cidr_] [*--server*] [*--save*] [*--now*] [*--reset*] [*--dry-run*] [_key_=_value_...]
	Changes settings, all or none, and says which must wait for the next connect.
	*nfsrdma.conf*(5) lists the keys. Without settings it prints those in force and
	where each came from, in a form that is valid as a configuration file. A change
	that is not saved lasts until *nfsrdmad* next applies the files or the modules
	are unloaded. A value from a file is shown with the line that wins and those
	that it overrides. A *reconnect-min* above *reconnect-max* is refused. A rule
	that matches no connection, or a client key on a machine that only serves, gets
	a warning.

	*--peer* _cidr_
		Only for peers with this address or prefix.

	*--server*
		For the connections that this machine serves, not those of its mounts.

	*--now*
		Drain and reconnect every connection that has changes waiting, and wait up
		to a minute for that. No I/O fails. If a mount could not go on under the new
		settings, nothing is changed. If only an attempt shows that, the change
		stands, the mount keeps its previous settings, and the exit status is 1.

	*--save*
		Also write the change to _/etc/nfsrdma.conf.d/90-tune.conf_. Without
		settings, save what is set now for this role and peer.

	*--config* _file_
		Read _file_ and _file_.d in place of the usual files, and save there.

	*--dry-run*
		Change nothing, and say which connections would get which value, at once or
		by a new connect. It needs no privilege. It cannot tell whether a mount could
		go on under the new settings.

	*--reset* [_key_...]
		First forget the named keys, or all that are set for this role and peer.

*monitor* [*--count* _n_]
	Prints connects, closes, failed attempts and policy changes as they happen.

*history*
	Lists the latest closes and failed attempts with their causes, oldest first.
	A mount that failed leaves its cause here.

*top* [*--peers*] [*--interval* _seconds_] [*--count* _n_]
	Shows each connection's RPCs and bytes per second, mean latency, RPCs in flight
	against credits (BUSY), and waits for credits or queue room. A peer's
	connections stay together. The peer that took most of nfsd's time is first, or
	else the one that moved most bytes. On a server the latency includes the wait
	for an nfsd thread. Interrupt it to leave.

	*--peers*
		A line for each client and server instead, with a client's share of nfsd's
		time and the part of the interval for which it was throttled.

	*--json*
		Print one document on one line for each interval.

*reconnect* _id_|_address_[:_port_]
	Lets the connection's RPCs finish, then closes it. The client connects again.
	A numeric address stands for every connection that has it as its peer or was
	mounted by it, and it is an error if there is none. Before a port, an IPv6
	address goes in brackets.

*devices*
	Lists the adapters and their ports, the registration modes that each supports,
	and the credits and queue depths that it would get. It needs no module.

*doctor* [_host_|_mountpoint_]
	Checks this machine: the loaded transport and its version, leftover rpcrdma
	sysctls, adapters, ports and their error counters, nfsd's listeners, mounts that
	asked for RDMA and run on TCP, unsafe modes, paths, and connections that ended.
	It then probes _host_, or else the servers of the current mounts and of those
	that failed in the last 10 minutes. The root cause comes first, with its
	evidence, its fix and its consequences. It changes nothing, works with any
	transport or none, and says what it could not check without root.

	While calls are in flight it watches them for 5 seconds, and names what holds
	them back: the storage, nfsd's threads, the link, a limit, a stuck call or a
	setting. With _mountpoint_, or a path below one, it looks only at that mount.
	It also compares the configuration files with what runs, and says whether
	GPUDirect Storage goes through the transport, or why not.

*probe* _host_ [*--port* _n_] [*--bandwidth*]
	Speaks RPC-over-RDMA to any NFS server along each of its paths, with no module
	or mount. It resolves the route, connects (to port _n_, or to 2050 and 20049),
	sends calls of rising size and a long call, measures latency, asks for replies
	of rising size, and stops at the first step that fails. Long replies need an
	nfsrdma server, or one that shows this client its root over NFSv4.0.

	*--bandwidth* then keeps each direction of each path busy for 2 seconds, one
	after another, and reports throughput and latency. It touches no file, and
	competes with the mounts on that link. "At least" marks a figure that the round
	trip or the server's CPU may have limited, as with any NFSv4.0 replies.

*explain* [_file_|*-*]
	Decodes kernel logs, any program's RDMA errors, mlx5 completion dumps, mountstats
	and the output of *ibv_devinfo -v*, *ibstat* and *rdma link*, from any machine and
	however they were quoted or wrapped. It keeps hosts, programs and peers apart, and
	skips the prose around a log. It needs neither root nor an adapter.

*bundle* [_file_] [*--mask*]
	Writes a .tar.gz for a ticket: versions, configuration, status, history,
	adapters, counters, the findings of *doctor*, and the kernel's and the daemon's
	log lines about NFS and RDMA. It leaves out comments, memory keys and passwords,
	and reads no Kerberos file. What it cannot gather is listed in the archive's
	missing.txt. The file has mode 0600, and must not exist. It needs *tar*(1).

	*--mask* replaces each IP address, GID and MAC address, and the names of this
	host, its servers and the clients in its exports, with the same stand-in
	throughout. A name that is also a word is replaced wherever that word occurs.
	Paths of exports and mounts stay, and so does any other name in a log line.

*activate*, *deactivate*
	Swap the kernel's own rpcrdma module for nfsrdma, or back, until the next boot.
	If mounts or listeners hold the loaded transport, nothing is changed, and they
	are named with their namespaces and the processes that use them. Only root may
	do this.

*upgrade* [*--force*]
	Swaps the loaded modules for the installed ones, and keeps the settings. If nfsd
	listens on RDMA, it is stopped meanwhile, and started again with *rpc.nfsd*(8)
	and the threads and RDMA ports that it had. RDMA mounts of this machine, or a
	listener that is bound to one address, are named and nothing is changed. Only
	root may do this.

	*--force*
		Do it even if the installed modules are the loaded ones.

# EXIT STATUS

*0*
	Success.

*1*
	The operation failed, or a finding is an error.

*2*
	Bad usage or input.

*3*
	The modules are not loaded, or the kernel's own transport is.

# ENVIRONMENT

*NO_COLOR*
	If set and not empty, output to a terminal has no colour.

# EXAMPLES

Send writes of up to 32 KiB to one server inline, now and after a reboot:

	nfsrdmactl tune --peer 192.0.2.1 --now --save inline=36k

Find the client that keeps nfsd busy, and limit it:

	nfsrdmactl top --peers++
nfsrdmactl tune --server --peer 192.0.2.7 max-rpcs=5000

Find out why a mount failed:

	nfsrdmactl history++
nfsrdmactl doctor 192.0.2.1

# SEE ALSO

*nfsrdma.conf*(5), *nfsrdmad*(8), *nfs*(5), *rdma*(8)
