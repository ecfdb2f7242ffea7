# SPDX-License-Identifier: GPL-2.0
# Prometheus alert rules for nfsrdmad's metrics. Name this file under rule_files.
groups:
  - name: nfsrdma
    rules:
      - alert: NfsrdmaExporterDown
        expr: up == 0 and on (job, instance) present_over_time(nfsrdma_up[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: nfsrdmad on {{ $labels.instance }} does not answer
          description: I/O goes on, but no other alert can fire. See 'systemctl status nfsrdmad'.

      - alert: NfsrdmaModulesNotLoaded
        expr: nfsrdma_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The nfsrdma modules are not loaded on {{ $labels.instance }}
          description: Run 'nfsrdmactl doctor' there.

      - alert: NfsrdmaBadConfiguration
        expr: nfsrdma_config_applied == 0 and nfsrdma_up == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} does not run on its configuration files'
          description: The last good configuration is in use. 'nfsrdmad --check' names the line.

      - alert: NfsrdmaUpgradePending
        expr: >
          nfsrdma_build_info{module!=""}
          unless label_replace(nfsrdma_build_info, "module", "$1", "daemon", "(.*)")
        for: 1d
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.instance }} has tools {{ $labels.daemon }} and modules {{ $labels.module }}'
          description: Run 'nfsrdmactl upgrade' there, or reboot.

      - alert: NfsrdmaServerUnreachable
        expr: >
          nfsrdma_peer_connections_waiting{role="client"} > 0
          and nfsrdma_peer_connections == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot connect to {{ $labels.peer }}'
          description: Its mounts of that server hang. 'nfsrdmactl doctor' names the cause.

      - alert: NfsrdmaCallStuck
        expr: nfsrdma_oldest_call_seconds > 60
        labels: {severity: critical}
        annotations:
          summary: A call on {{ $labels.instance }} has had no reply for a minute
          description: Run 'nfsrdmactl doctor' there.

      - alert: NfsrdmaPathDown
        expr: max without (state) (nfsrdma_path_info{state=~"down|skipped"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} cannot use the path from {{ $labels.local }} to {{ $labels.remote }}'
          description: Mounts of {{ $labels.server }} have one path fewer. 'nfsrdmactl status' says why.

      - alert: NfsrdmaConnectionsFailing
        expr: >
          increase(nfsrdma_endings_total{cause!~"peer-closed|idle|admin|call-dropped"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Connections of {{ $labels.instance }} as a {{ $labels.role }} end with {{ $labels.cause }}
          description: Run 'nfsrdmactl history' there for the evidence.

      - alert: NfsrdmaBadMessages
        expr: increase(nfsrdma_bad_messages_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} as a {{ $labels.role }} receives malformed messages'
          description: The kernel log names the peer, with the cause protocol-error.

      - alert: NfsrdmaListenerGone
        expr: nfsrdma_listeners == 0 and max_over_time(nfsrdma_listeners[1d]) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: nfsd on {{ $labels.instance }} no longer listens on RDMA
          description: Run 'nfsrdmactl doctor' there.

      - alert: NfsrdmaServerMemoryNearLimit
        expr: nfsrdma_server_memory_bytes > 0.9 * nfsrdma_server_memory_limit_bytes
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The connections of {{ $labels.instance }} use over 90% of memory-limit
          description: At the limit, clients get fewer credits and new ones are refused.

      - alert: NfsrdmaClientThrottled
        expr: rate(nfsrdma_peer_throttled_seconds_total[5m]) > 0.5
        for: 30m
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.instance }} holds {{ $labels.peer }} back for most of the time'
          description: The client is at its max-rpcs or max-bandwidth.
