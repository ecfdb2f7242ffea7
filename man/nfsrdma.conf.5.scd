nfsrdma.conf(5) "nfsrdma" "File Formats"

# NAME

nfsrdma.conf - settings of the NFS over RDMA transport

# SYNOPSIS

_/etc/nfsrdma.conf_++
_/etc/nfsrdma.conf.d/\*.conf_

# DESCRIPTION

*nfsrdmad*(8) reads the main file, then the drop-in files in the order of their
names. A later file overrides an earlier one, key by key. None need exist.
*nfsrdmad --check* validates them, and names the line that wins for each key.

A line is a _[section]_ heading or a _key_ = _value_ pair. A comment runs from
*#* or *;* to the end of the line. Letter case, blanks, quotes round a value and
the kind of line ending do not matter, and an underscore may stand for a hyphen
in a key. An unknown key is an error, and so are two values for one key in one
file. A file holds at most 1 MiB, and all together at most 4096 peer rules.

Sizes read *8192*, *8k* or *8KiB*, in powers of 1024. Times need a unit: *500ms*,
*5s*, *2min*. A list has commas or blanks between its entries, and may hold
ranges such as *192.0.2.1-192.0.2.4* or *192.0.2.1-4*.

# SECTIONS

*[client]*, *[server]*
	For the connections of this machine's mounts, and for those that it serves.

*[client* _prefix_*]*, *[server* _prefix_*]*
	A peer rule: the same, for peers with a numeric IPv4 or IPv6 address or prefix.
	A client matches the address that the server was mounted by. A server applies
	*weight* and the limits to each address of the prefix separately.

*[metrics]*
	See below.

For each key the last of these that sets it wins: the built-in default, a
parameter of the nfsrdma_core module, the section for all peers, and peer rules
from the shortest prefix to the longest.

# KEYS

A key with a default for only one role belongs to that role. A change to a live
key reaches open connections. Others wait for the next connect, which
*nfsrdmactl tune --now* brings about.

; BEGIN keys
*memreg* = auto, frwr, inline or physical
	How memory is opened to the server: auto, frwr, inline or physical.
	Default: *auto* on a client.

*allow-unsafe* = yes or no
	Permit memreg=physical, which opens all memory to the server.
	Default: *no* on a client.

*credits* = 1 to 1024
	Most RPCs in flight on a connection; a rise beyond its queues waits for the next connect.
	Default: *128* on a client, *128* on a server. Live.

*inline* = 1KiB to 256KiB, or auto
	Largest message sent without chunks, in whole KiB; auto is 20 KiB, or 36 KiB in inline mode, or 64 KiB on a server.
	Default: *auto* on a client, *64KiB* on a server.

*ird* = 0 to 255
	RDMA Reads the peer may have in flight to this end; at least 1 on a client.
	Default: *128* on a client, *0* on a server.

*ord* = 0 to 255
	RDMA Reads this end may have in flight; at least 1 on a server.
	Default: *0* on a client, *128* on a server.

*mr-pages* = 2 to 65536, or auto
	Pages in one memory registration; auto is enough for the largest I/O.
	Default: *auto* on a client.

*keepalive* = 100ms to 3600s, or off
	Silence after which the peer is probed; with RPCs in flight, 250 ms if another path works, and otherwise only if this is set.
	Default: *5s* on a client, *10s* on a server. Live.

*ack-timeout* = 1ms to 60s, or auto
	Wait before the adapter resends a packet, rounded up to 4.096 us times a power of two; auto follows the path.
	Default: *auto* on a client, *auto* on a server.

*retry-count* = 0 to 7
	Resends of a packet before the connection fails, at both ends.
	Default: *6* on a client.

*memory-limit* = 1MiB to 64TiB, or auto
	Memory for all of a server's connections; auto is an eighth of RAM.
	Default: *auto* on a server. Live.

*reconnect-min* = 10ms to 3600s
	Time between connection attempts or probes early in an outage.
	Default: *500ms* on a client. Live.

*reconnect-max* = 10ms to 3600s
	Longest time between connection attempts or probes.
	Default: *10s* on a client. Live.

*tos* = 0 to 255
	Traffic class; 0 leaves the port's default.
	Default: *0* on a client.

*local-addrs* = a list of up to 64, or none
	Addresses, subnets, interfaces or RDMA devices to connect from; a name may have \* and ?.
	Default: *none* on a client.

*remote-addrs* = a list of up to 64, auto, or none
	The server's other addresses: auto learns them from an nfsrdma server, and none uses no other. A list of addresses or host names belongs in a peer rule.
	Default: *auto* on a client.

*allow* = yes or no
	Whether a client may connect; no also closes its connections.
	Default: *yes* on a server. Live.

*weight* = 1 to 1000
	A client's share of a busy nfsd, relative to that of the others.
	Default: *1* on a server. Live.

*max-rpcs* = 1 to 10000000, or off
	Calls a second from one client address, over all its connections.
	Default: *off* on a server. Live.

*max-bandwidth* = 128KiB to 1TiB, or off
	Bytes a second for one client address, calls and replies together, over all its connections.
	Default: *off* on a server. Live.

*max-connections* = 1 to 1000000, or off
	Connections from one client address beyond which further ones are refused.
	Default: *1024* on a server. Live.

*reserved-port* = auto, required or ignored
	Whether secure exports need a port below 1024: required, ignored, or auto for an address that has a connection from one.
	Default: *auto* on a server. Live.

*shared-receives* = yes or no
	Take buffers from a pool for each adapter, if it has shared receive queues.
	Default: *yes* on a server.

*poll* = 1us to 10000us, or off
	Time to spin on an idle CPU for the next reply or call, before waiting for an interrupt.
	Default: *off* on a client, *off* on a server.

*readahead* = 4KiB to 1GiB, or auto
	Read-ahead that nfsrdmad gives RDMA mounts; auto suits rsize and nconnect, and leaves a value that others have set.
	Default: *auto* on a client. Live.

*withhold-addrs* = a list of up to 64, or none
	Addresses, subnets, interfaces or RDMA devices that the server does not announce to clients; \* is all.
	Default: *none* on a server. Live.

; END keys
# METRICS

*listen* = [_address_:]_port_, or off
	Serve Prometheus metrics at /metrics. The address is 127.0.0.1 unless given;
	an IPv6 one goes in brackets. There is no authentication. Default: *off*.

*max-connections* = 0 to 4096
	How many connections, the busiest first, get series of their own. The others
	count only towards their peer, their mounts and the totals. Default: *64*.

*max-peers* = 0 to 65536
	The same for peers, and for mounts. Default: *1024*.

# EXAMPLE

```
[client]
credits = 64

[client 192.0.2.1]
remote-addrs = 198.51.100.1    # the same server's second port

[server 2001:db8::/32]
inline = 8KiB
max-bandwidth = 500MiB         # a second, for each of these clients

[server 203.0.113.0/24]
allow = no

[metrics]
listen = 9655
```

# SEE ALSO

*nfsrdmactl*(8), *nfsrdmad*(8), *nfs.conf*(5)
