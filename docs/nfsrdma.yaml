# SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note
# The nfsrdma family in the kernel's YNL format. The header is not generated from
# this file; tests/unit/netlink_spec_test.py keeps the two in step.
name: nfsrdma
protocol: genetlink-legacy
version: 1
uapi-header: nfsrdma/netlink.h
doc: |
  Connections, peers, listeners, policy and events of the NFS over RDMA transport, for
  one network namespace. A reader ignores attributes that it does not know and does
  without those that an older module omits.

definitions:
  - name: role
    type: enum
    doc: Which end of a connection this is.
    name-prefix: nfsrdma-role-
    entries: [client, server]
  - name: state
    type: enum
    doc: The state of a connection.
    name-prefix: nfsrdma-state-
    entries: [connecting, connected, closed]
  - name: substate
    type: enum
    doc: The state of a client's connection machine.
    name-prefix: nfsrdma-substate-
    entries: [idle, backoff, queued, connecting, connected, migrating, draining, closing, stopped]
  - name: quirk
    type: flags
    doc: What a connection does differently for its adapter or its peer.
    name-prefix: nfsrdma-quirk-
    entries: [replays-registrations, lends-send-pages, invalidates-early, no-local-invalidate,
              no-stag-zero, port-reads-init, refuses-by-reset, gap-regions, bounce-buffers,
              smaller-queues, no-keepalive, vague-access-errors, inline-sends, sparse-acks]
  - name: source
    type: enum
    doc: Layers of policy. For each key the last layer that sets it wins.
    name-prefix: nfsrdma-source-
    entries: [builtin, module, default, peer]
  - name: limiter
    type: enum
    doc: What decided a negotiated value.
    name-prefix: nfsrdma-limiter-
    entries: [policy, adapter, peer, demand, memory]
  - name: event-type
    type: enum
    doc: What happened.
    name-prefix: nfsrdma-event-
    entries: [connected, closed, connect-failed, policy-changed]
  - name: path-state
    type: enum
    doc: The state of a path to a server.
    name-prefix: nfsrdma-path-
    entries: [untried, up, unverified, down, skipped]
  - name: stage
    type: enum
    doc: Where a call is.
    name-prefix: nfsrdma-stage-
    entries: [none, sent, reads, limit, link, thread, nfsd]
  - name: key
    type: enum
    doc: The tunables. In a mask of keys, bit N stands for key N.
    name-prefix: nfsrdma-key-
    entries: [pad, memreg, allow-unsafe, credits, inline, ird, ord, mr-pages, keepalive,
              ack-timeout, retry-count, memory-limit, reconnect-min, reconnect-max, tos,
              local-addrs, remote-addrs, allow, weight, max-rpcs, max-bandwidth,
              max-connections, reserved-port, shared-receives, poll, readahead,
              withhold-addrs]
  - name: cause
    type: enum
    doc: Why a connection ended or cannot start.
    name-prefix: nfsrdma-cause-
    entries: [none, module-missing, stock-loaded, symbol-mismatch, stale-module, stale-sysctl,
              no-rdma-route, port-down, no-listener, wrong-port, rdma-blocked, path-mtu,
              no-frwr, unsafe-memreg, queue-overflow, receiver-not-ready, retry-exceeded,
              remote-access, local-protection, message-too-long, protocol-error,
              dies-on-first-rpc, peer-closed, peer-silent, device-removed, idle, admin,
              link-errors, tcp-in-use, adapter-limits, adapter-error, no-read-resources,
              payload-too-small, memory-limit, out-of-memory, rpc-timeout, call-dropped,
              wrong-server, bad-config, not-allowed, not-exported, call-in-doubt,
              slow-storage, too-few-threads, slow-link, throttled, call-stuck, slow-setting,
              cm-stopped, gpu-needs-copy, gpu-map-failed, gpu-not-direct]
  - name: memreg
    type: enum
    doc: Memory registration modes.
    name-prefix: nfsrdma-memreg-
    entries:
      - {name: inline, value: 0}
      - {name: frwr, value: 5}
      - {name: physical, value: 6}
      - {name: auto, value: 255}
  - name: reserved-port
    type: enum
    doc: When a call from a port above 1023 counts as privileged.
    name-prefix: nfsrdma-reserved-port-
    entries: [auto, required, ignored]

attribute-sets:
  - name: info
    name-prefix: nfsrdma-a-info-
    attributes:
      - {name: pad, type: pad}
      - {name: version, type: string, doc: "the module's release"}
      - {name: keys, type: u32, doc: "mask of the keys it knows"}
      - {name: memory-used, type: u64, doc: "by server connections"}
      - {name: memory-limit, type: u64}
      - {name: event-seq, type: u64, doc: "of the latest event"}
  - name: endpoint
    name-prefix: nfsrdma-a-endpoint-
    attributes:
      - {name: addr, type: binary, doc: "4 or 16 bytes"}
      - {name: port, type: u16, doc: "host order"}
  - name: error
    name-prefix: nfsrdma-a-error-
    attributes:
      - {name: pad, type: pad}
      - {name: cause, type: u32, enum: cause}
      - {name: time, type: u64, doc: "nanoseconds since the epoch"}
      - {name: detail, type: string}
      - {name: errno, type: u32, doc: "positive"}
      - {name: cm-event, type: u32, doc: "enum rdma_cm_event_type"}
      - {name: reject-reason, type: u32}
      - {name: wc-status, type: u32, doc: "enum ib_wc_status"}
      - {name: vendor-code, type: u32}
      - {name: opcode, type: string, doc: "the work that failed"}
      - {name: xid, type: u32, doc: "host order"}
  - name: limit
    name-prefix: nfsrdma-a-limit-
    attributes:
      - {name: key, type: u32, enum: key}
      - {name: asked, type: u32, doc: "with 'auto' resolved"}
      - {name: got, type: u32}
      - {name: by, type: u32, enum: limiter}
  - name: path
    name-prefix: nfsrdma-a-path-
    attributes:
      - {name: local, type: nest, nested-attributes: endpoint, doc: "absent if routing chooses"}
      - {name: remote, type: nest, nested-attributes: endpoint}
      - {name: state, type: u32, enum: path-state}
      - {name: cause, type: u32, enum: cause, doc: "why it is down, skipped or avoided"}
      - {name: connections, type: u32, doc: "how many use it"}
      - {name: current, type: flag, doc: "this connection does"}
      - {name: discovered, type: flag, doc: "the server announced it"}
  - name: call
    name-prefix: nfsrdma-a-call-
    attributes:
      - {name: pad, type: pad}
      - {name: xid, type: u32}
      - {name: age, type: u64, doc: microseconds}
      - {name: operation, type: string, doc: "absent if it is not known"}
      - {name: stage, type: u32, enum: stage}
  - name: conn
    name-prefix: nfsrdma-a-conn-
    attributes:
      - {name: pad, type: pad}
      - {name: id, type: u32, doc: "a client keeps it across reconnects"}
      - {name: role, type: u32, enum: role}
      - {name: state, type: u32, enum: state}
      - {name: local, type: nest, nested-attributes: endpoint, doc: "absent until known"}
      - {name: peer, type: nest, nested-attributes: endpoint}
      - {name: target, type: nest, nested-attributes: endpoint,
         doc: "a mount's addr=; a client's first address"}
      - {name: device, type: string, doc: "absent until known"}
      - {name: memreg, type: u32, enum: memreg, doc: "a server's is how it sinks Reads"}
      - {name: credits, type: u32, doc: "usable now"}
      - {name: inline-send, type: u32}
      - {name: inline-recv, type: u32}
      - {name: ird, type: u32}
      - {name: ord, type: u32}
      - {name: sq-depth, type: u32}
      - {name: rq-depth, type: u32}
      - {name: max-payload, type: u32}
      - {name: remote-invalidation, type: flag}
      - {name: memory-bytes, type: u64}
      - {name: in-flight, type: u32, doc: "RPCs"}
      - {name: age, type: u64, doc: "milliseconds in this state"}
      - {name: limit, type: nest, nested-attributes: limit, multi-attr: true}
      - {name: pending-keys, type: u32, doc: "mask of changes that wait for a connect"}
      - {name: counters, type: nest, nested-attributes: counters}
      - {name: endings, type: nest, nested-attributes: endings}
      - {name: latency, type: binary, sub-type: u64,
         doc: "entry N counts the RPCs below 2^N microseconds; the last has no bound"}
      - {name: last-error, type: nest, nested-attributes: error}
      - {name: path, type: nest, nested-attributes: path, multi-attr: true, doc: "clients only"}
      - {name: draining, type: flag, doc: "a planned reconnect is under way"}
      - {name: substate, type: u32, enum: substate, doc: "clients only"}
      - {name: quirks, type: u32, enum: quirk}
      - {name: shared-receives, type: flag, doc: "its buffers come from a pool"}
      - {name: unprivileged, type: flag, doc: "secure exports refuse its calls"}
      - {name: oldest-call, type: nest, nested-attributes: call, doc: "absent if none is in flight"}
      - {name: nfsd-threads, type: u32, doc: "absent if not known"}
      - {name: server-cpus, type: u32, doc: "absent if not known"}
  - name: peer
    name-prefix: nfsrdma-a-peer-
    attributes:
      - {name: pad, type: pad}
      - {name: address, type: nest, nested-attributes: endpoint, doc: "with port 0"}
      - {name: connections, type: u32, doc: "open now"}
      - {name: in-flight, type: u32, doc: "RPCs"}
      - {name: counters, type: nest, nested-attributes: counters}
      - {name: throttled-us, type: u64, doc: "time for which a limit held its calls back"}
      - {name: weight, type: u32, doc: "this and the limits only while it is connected"}
      - {name: max-rpcs, type: u64, doc: "absent if off"}
      - {name: max-bandwidth, type: u64, doc: "absent if off"}
      - {name: reserved-port, type: flag, doc: "it has a connection from one"}
  - name: listener
    name-prefix: nfsrdma-a-listener-
    attributes:
      - {name: local, type: nest, nested-attributes: endpoint}
  - name: addrs
    name-prefix: nfsrdma-a-addrs-
    attributes:
      - {name: addr, type: binary, multi-attr: true, doc: "4 or 16 bytes"}
      - {name: ifname, type: string, multi-attr: true, doc: "a name or pattern; not in remote-addrs"}
      - {name: subnet, type: binary, multi-attr: true,
         doc: "an address and a byte of prefix length; not in remote-addrs"}
      - {name: auto, type: flag, doc: "in place of entries; only in remote-addrs"}
  - name: rule
    name-prefix: nfsrdma-a-rule-
    attributes:
      - {name: role, type: u32, enum: role}
      - {name: source, type: u32, enum: source, doc: "replies only"}
      - {name: prefix, type: binary, doc: "4 or 16 bytes, host bits zero"}
      - {name: prefix-len, type: u32}
      - {name: settings, type: nest, nested-attributes: settings}
      - {name: unset, type: u32, doc: "mask of keys to forget first; requests only"}
  - name: policy
    name-prefix: nfsrdma-a-policy-
    attributes:
      - {name: rule, type: nest, nested-attributes: rule, multi-attr: true,
         doc: "one left empty goes"}
      - {name: replace, type: flag, doc: "start from no rules"}
      - {name: now, type: flag, doc: "reconnect what has changes pending, or refuse"}
  - name: event
    name-prefix: nfsrdma-a-event-
    attributes:
      - {name: pad, type: pad}
      - {name: seq, type: u64, doc: "rises by one with each event"}
      - {name: type, type: u32, enum: event-type}
      - {name: time, type: u64, doc: "nanoseconds since the epoch"}
      - {name: conn-id, type: u32, doc: "0 for a refused request"}
      - {name: role, type: u32, enum: role}
      - {name: local, type: nest, nested-attributes: endpoint}
      - {name: peer, type: nest, nested-attributes: endpoint}
      - {name: device, type: string}
      - {name: error, type: nest, nested-attributes: error}
      - {name: count, type: u32, doc: "like failures that a history entry stands for"}
  - name: settings
    name-prefix: nfsrdma-key-
    attributes:
      - {name: pad, type: pad, value: 0}
      - {name: memreg, type: u64}
      - {name: allow-unsafe, type: u64}
      - {name: credits, type: u64}
      - {name: inline, type: u64}
      - {name: ird, type: u64}
      - {name: ord, type: u64}
      - {name: mr-pages, type: u64}
      - {name: keepalive, type: u64}
      - {name: ack-timeout, type: u64}
      - {name: retry-count, type: u64}
      - {name: memory-limit, type: u64}
      - {name: reconnect-min, type: u64}
      - {name: reconnect-max, type: u64}
      - {name: tos, type: u64}
      - {name: local-addrs, type: nest, nested-attributes: addrs}
      - {name: remote-addrs, type: nest, nested-attributes: addrs}
      - {name: allow, type: u64}
      - {name: weight, type: u64}
      - {name: max-rpcs, type: u64}
      - {name: max-bandwidth, type: u64}
      - {name: max-connections, type: u64}
      - {name: reserved-port, type: u64, enum: reserved-port}
      - {name: shared-receives, type: u64}
      - {name: poll, type: u64, doc: microseconds}
      - {name: readahead, type: u64}
      - {name: withhold-addrs, type: nest, nested-attributes: addrs}
  - name: counters
    name-prefix: nfsrdma-counter-
    attributes:
      - {name: pad, type: pad, value: 0}
      - {name: rpcs, type: u64}
      - {name: reconnects, type: u64}
      - {name: bytes-sent, type: u64}
      - {name: bytes-received, type: u64}
      - {name: inline-rpcs, type: u64}
      - {name: chunked-rpcs, type: u64}
      - {name: long-calls, type: u64}
      - {name: long-replies, type: u64}
      - {name: read-segments, type: u64}
      - {name: write-segments, type: u64}
      - {name: reply-segments, type: u64}
      - {name: chunk-bytes-sent, type: u64}
      - {name: chunk-bytes-received, type: u64}
      - {name: registrations, type: u64}
      - {name: remote-invalidations, type: u64}
      - {name: local-invalidations, type: u64}
      - {name: regions-allocated, type: u64}
      - {name: credit-waits, type: u64}
      - {name: queue-waits, type: u64}
      - {name: failed-posts, type: u64}
      - {name: abandoned-calls, type: u64}
      - {name: oversize-calls, type: u64}
      - {name: bad-messages, type: u64}
      - {name: rdma-errors, type: u64}
      - {name: callbacks, type: u64}
      - {name: keepalives, type: u64}
      - {name: latency-us, type: u64}
      - {name: nfsd-us, type: u64}
      - {name: split-rpcs, type: u64}
      - {name: credit-wait-us, type: u64}
      - {name: network-us, type: u64}
      - {name: reads-us, type: u64}
      - {name: limit-wait-us, type: u64}
      - {name: thread-wait-us, type: u64}
      - {name: storage-us, type: u64}
      - {name: server-us, type: u64}
      - {name: gpu-bytes-sent, type: u64}
      - {name: gpu-bytes-received, type: u64}
      - {name: gpu-failed-calls, type: u64}
      - {name: gpu-moved-calls, type: u64}
  - name: endings
    name-prefix: nfsrdma-cause-
    attributes:
      - {name: module-missing, type: u32}
      - {name: stock-loaded, type: u32}
      - {name: symbol-mismatch, type: u32}
      - {name: stale-module, type: u32}
      - {name: stale-sysctl, type: u32}
      - {name: no-rdma-route, type: u32}
      - {name: port-down, type: u32}
      - {name: no-listener, type: u32}
      - {name: wrong-port, type: u32}
      - {name: rdma-blocked, type: u32}
      - {name: path-mtu, type: u32}
      - {name: no-frwr, type: u32}
      - {name: unsafe-memreg, type: u32}
      - {name: queue-overflow, type: u32}
      - {name: receiver-not-ready, type: u32}
      - {name: retry-exceeded, type: u32}
      - {name: remote-access, type: u32}
      - {name: local-protection, type: u32}
      - {name: message-too-long, type: u32}
      - {name: protocol-error, type: u32}
      - {name: dies-on-first-rpc, type: u32}
      - {name: peer-closed, type: u32}
      - {name: peer-silent, type: u32}
      - {name: device-removed, type: u32}
      - {name: idle, type: u32}
      - {name: admin, type: u32}
      - {name: link-errors, type: u32}
      - {name: tcp-in-use, type: u32}
      - {name: adapter-limits, type: u32}
      - {name: adapter-error, type: u32}
      - {name: no-read-resources, type: u32}
      - {name: payload-too-small, type: u32}
      - {name: memory-limit, type: u32}
      - {name: out-of-memory, type: u32}
      - {name: rpc-timeout, type: u32}
      - {name: call-dropped, type: u32}
      - {name: wrong-server, type: u32}
      - {name: bad-config, type: u32}
      - {name: not-allowed, type: u32}
      - {name: not-exported, type: u32}
      - {name: call-in-doubt, type: u32}
      - {name: slow-storage, type: u32}
      - {name: too-few-threads, type: u32}
      - {name: slow-link, type: u32}
      - {name: throttled, type: u32}
      - {name: call-stuck, type: u32}
      - {name: slow-setting, type: u32}
      - {name: cm-stopped, type: u32}
      - {name: gpu-needs-copy, type: u32}
      - {name: gpu-map-failed, type: u32}
      - {name: gpu-not-direct, type: u32}

operations:
  name-prefix: nfsrdma-cmd-
  list:
    - name: info-get
      doc: The module's version, the keys it knows and the server's memory.
      attribute-set: info
      do:
        reply:
          attributes: [version, keys, memory-used, memory-limit, event-seq]
    - name: conn-get
      doc: One connection, or all. Negotiated values are those of the latest connect.
      attribute-set: conn
      do:
        request:
          attributes: [id]
        reply: &connection
          attributes: [id, role, state, local, peer, target, device, memreg, credits,
                       inline-send, inline-recv, ird, ord, sq-depth, rq-depth, max-payload,
                       remote-invalidation, memory-bytes, in-flight, age, limit, pending-keys,
                       counters, endings, latency, last-error, path, draining, substate, quirks,
                       shared-receives, unprivileged,
                       oldest-call, nfsd-threads, server-cpus]
      dump:
        reply: *connection
    - name: conn-reconnect
      doc: Drain a connection, then close it.
      attribute-set: conn
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [id]
    - name: listener-get
      doc: The RDMA listeners of nfsd.
      attribute-set: listener
      dump:
        reply:
          attributes: [local]
    - name: policy-get
      doc: One rule in each message, weakest first.
      attribute-set: policy
      dump:
        reply:
          attributes: [rule]
    - name: policy-set
      doc: Change the policy, whole or not at all. An absent key is unchanged.
      attribute-set: policy
      flags: [uns-admin-perm]
      do:
        request:
          attributes: [rule, replace, now]
    - name: history-get
      doc: The latest endings and failures to connect, oldest first.
      attribute-set: event
      dump:
        reply: &event
          attributes: [seq, type, time, conn-id, role, local, peer, device, error, count]
    - name: event
      doc: A connection opened, ended or failed to open, or the policy changed.
      attribute-set: event
      mcgrp: events
      event: *event
    - name: peer-get
      doc: A server's clients, by address. The totals include connections that have closed.
      attribute-set: peer
      dump:
        reply:
          attributes: [address, connections, in-flight, counters, throttled-us, weight,
                       max-rpcs, max-bandwidth, reserved-port]

mcast-groups:
  list:
    - name: events
