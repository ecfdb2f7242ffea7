nfsrdmad(8) "nfsrdma" "System Administration"

# NAME

nfsrdmad - apply nfsrdma's configuration, log its events and serve its metrics

# SYNOPSIS

*nfsrdmad* [*--check* [*--strict*]] [*--config* _file_] [*--last-good* _file_]

# DESCRIPTION

*nfsrdmad* applies *nfsrdma.conf*(5) when it starts, on SIGHUP, and whenever the
modules load. Each time it replaces the whole policy in one step, so tuning that
was not saved is forgotten. Open connections take what can change live, and the
rest at their next connect. Keys that the loaded modules are too old for are
left out, with a warning.

A bad file is reported with its line and a remedy, and leaves the running policy
alone. At start the daemon then runs on its copy of the last good configuration,
or without a copy on the files that have no fault, and says so. If it has
neither, it exits.

It also sets the read-ahead of the RDMA mounts that it can see, as the key
*readahead* says.

No I/O depends on the daemon: it can be stopped or killed at any time. It stays
in the foreground, needs CAP_NET_ADMIN, and serves one network namespace. It
tells systemd that it is ready once the core module is loaded and the policy
applied. _nfsrdmad.service_ loads that module, and comes before remote mounts and
the NFS server.

# OPTIONS

*--check*
	Validate the files, print what they add up to, and exit. This needs neither
	privilege nor the modules. Each value is shown with the line that wins and those
	that it overrides. Settings that contradict each other get a warning. With the
	modules loaded, so do rules that reach no connection.

*--strict*
	With *--check*, treat settings that contradict each other as a fault.

*--last-good* _file_
	Keep the copy of the last good configuration in _file_, not in
	_/var/lib/nfsrdma/last-good.conf_. With *--config* and without this option, no
	copy is kept and a bad file ends the daemon at start.

*--config* _file_
	Read _file_ and _file_.d/\*.conf in place of the usual files.

*--help*, *--version*
	The usual.

# EVENTS

Each event goes to the journal, and to standard error unless that is the
journal. Faults have the priority *warning*. If the daemon falls behind, it
recovers the closes and failures from the kernel's history and logs how many
other events it missed.

An event has *MESSAGE_ID*=6f0a1c5d83b94e27a4d1f3c2907be568 and those of these
fields that apply:

*NFSRDMA_EVENT*
	connected, closed, connect-failed or policy-changed.

*NFSRDMA_SEQUENCE*
	Rises by one with each event since the core module was loaded.

*NFSRDMA_ID*, *NFSRDMA_ROLE*, *NFSRDMA_DEVICE*
	The connection, as in *nfsrdmactl status*.

*NFSRDMA_LOCAL*, *NFSRDMA_PEER*, *NFSRDMA_PEER_PORT*
	The local address with its port; the peer's address; its port.

*NFSRDMA_CAUSE*
	Why it ended or failed, such as no-listener.

*NFSRDMA_ERRNO*, *NFSRDMA_CM_EVENT*, *NFSRDMA_REJECT_REASON*, *NFSRDMA_COMPLETION_STATUS*, *NFSRDMA_VENDOR_CODE*, *NFSRDMA_XID*
	The evidence, in decimal.

For example:

	journalctl NFSRDMA_PEER=192.0.2.1 NFSRDMA_EVENT=closed

# EXIT STATUS

*0* after SIGTERM or SIGINT, or if *--check* finds no fault; *1* on a failure;
*2* for bad usage or configuration.

# SEE ALSO

*nfsrdma.conf*(5), *nfsrdmactl*(8)
