# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules". Each alert is silent at first, and then fires for one series only.
rule_files: [../../etc/monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - name: an exporter that stops, and not the target of another program
    interval: 1m
    input_series:
      - {series: 'up{job="j",instance="a"}', values: '1 0x20'}
      - {series: 'nfsrdma_up{job="j",instance="a"}', values: '1 stale'}
      - {series: 'up{job="other",instance="a"}', values: '0x20'}
    alert_rule_test:
      - {alertname: NfsrdmaExporterDown, eval_time: 4m}
      - alertname: NfsrdmaExporterDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a}
            exp_annotations:
              summary: nfsrdmad on a does not answer
              description: I/O goes on, but no other alert can fire. See 'systemctl status nfsrdmad'.

  - name: modules that stay unloaded, and not a reload
    interval: 1m
    input_series:
      - {series: 'nfsrdma_up{instance="a"}', values: '0x10'}
      - {series: 'nfsrdma_up{instance="b"}', values: '1 0 1x8'}
    alert_rule_test:
      - {alertname: NfsrdmaModulesNotLoaded, eval_time: 2m}
      - alertname: NfsrdmaModulesNotLoaded
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: The nfsrdma modules are not loaded on a
              description: Run 'nfsrdmactl doctor' there.

  - name: a call that grows old, and not one that is answered
    interval: 1m
    input_series:
      - {series: 'nfsrdma_oldest_call_seconds{instance="a",role="client"}', values: '0 30 90'}
      - {series: 'nfsrdma_oldest_call_seconds{instance="b",role="client"}', values: '0 30 0'}
    alert_rule_test:
      - {alertname: NfsrdmaCallStuck, eval_time: 1m}
      - alertname: NfsrdmaCallStuck
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, role: client}
            exp_annotations:
              summary: A call on a has had no reply for a minute
              description: Run 'nfsrdmactl doctor' there.

  - name: bad files, and not missing modules
    interval: 1m
    input_series:
      - {series: 'nfsrdma_up{instance="a"}', values: '1x10'}
      - {series: 'nfsrdma_config_applied{instance="a"}', values: '0x10'}
      - {series: 'nfsrdma_up{instance="b"}', values: '0x10'}
      - {series: 'nfsrdma_config_applied{instance="b"}', values: '0x10'}
    alert_rule_test:
      - {alertname: NfsrdmaBadConfiguration, eval_time: 2m}
      - alertname: NfsrdmaBadConfiguration
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a does not run on its configuration files
              description: The last good configuration is in use. 'nfsrdmad --check' names the line.

  - name: versions that differ, and not equal ones or no module
    interval: 1m
    input_series:
      - {series: 'nfsrdma_build_info{instance="a",daemon="2",module="1"}', values: '1x1500'}
      - {series: 'nfsrdma_build_info{instance="b",daemon="2",module="2"}', values: '1x1500'}
      - {series: 'nfsrdma_build_info{instance="c",daemon="2"}', values: '1x1500'}
    alert_rule_test:
      - {alertname: NfsrdmaUpgradePending, eval_time: 1h}
      - alertname: NfsrdmaUpgradePending
        eval_time: 25h
        exp_alerts:
          - exp_labels: {severity: info, instance: a, daemon: '2', module: '1'}
            exp_annotations:
              summary: a has tools 2 and modules 1
              description: Run 'nfsrdmactl upgrade' there, or reboot.

  - name: a server with no connection, and not an idle one or one that has some
    interval: 1m
    input_series:
      - {series: 'nfsrdma_peer_connections_waiting{instance="a",role="client",peer="s"}', values: '2x5'}
      - {series: 'nfsrdma_peer_connections{instance="a",role="client",peer="s"}', values: '0x5'}
      - {series: 'nfsrdma_peer_connections_waiting{instance="a",role="client",peer="idle"}', values: '0x5'}
      - {series: 'nfsrdma_peer_connections{instance="a",role="client",peer="idle"}', values: '0x5'}
      - {series: 'nfsrdma_peer_connections_waiting{instance="a",role="client",peer="partly"}', values: '1x5'}
      - {series: 'nfsrdma_peer_connections{instance="a",role="client",peer="partly"}', values: '1x5'}
    alert_rule_test:
      - {alertname: NfsrdmaServerUnreachable, eval_time: 1m}
      - alertname: NfsrdmaServerUnreachable
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, role: client, peer: s}
            exp_annotations:
              summary: a cannot connect to s
              description: Its mounts of that server hang. 'nfsrdmactl doctor' names the cause.

  - name: a path that is down and then skipped, and not one that is up or untried
    interval: 1m
    input_series:
      - {series: 'nfsrdma_path_info{instance="a",server="s:2050",local="any",remote="r",state="down"}', values: '1x2 stale'}
      - {series: 'nfsrdma_path_info{instance="a",server="s:2050",local="any",remote="r",state="skipped"}', values: '_x3 1x9'}
      - {series: 'nfsrdma_path_info{instance="a",server="s:2050",local="any",remote="s",state="up"}', values: '1x12'}
      - {series: 'nfsrdma_path_info{instance="a",server="s:2050",local="any",remote="t",state="untried"}', values: '1x12'}
    alert_rule_test:
      - {alertname: NfsrdmaPathDown, eval_time: 4m}
      - alertname: NfsrdmaPathDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, server: 's:2050', local: any, remote: r}
            exp_annotations:
              summary: a cannot use the path from any to r
              description: Mounts of s:2050 have one path fewer. 'nfsrdmactl status' says why.

  - name: the first fault, and not closes that are no fault
    interval: 1m
    input_series:
      - {series: 'nfsrdma_endings_total{instance="a",role="client",cause="retry-exceeded"}', values: '0x4 1x5'}
      - {series: 'nfsrdma_endings_total{instance="a",role="client",cause="idle"}', values: '0+1x10'}
      - {series: 'nfsrdma_endings_total{instance="a",role="client",cause="admin"}', values: '0+1x10'}
      - {series: 'nfsrdma_endings_total{instance="a",role="client",cause="peer-closed"}', values: '0+1x10'}
      - {series: 'nfsrdma_endings_total{instance="a",role="client",cause="call-dropped"}', values: '0+1x10'}
    alert_rule_test:
      - {alertname: NfsrdmaConnectionsFailing, eval_time: 4m}
      - alertname: NfsrdmaConnectionsFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, role: client, cause: retry-exceeded}
            exp_annotations:
              summary: Connections of a as a client end with retry-exceeded
              description: Run 'nfsrdmactl history' there for the evidence.

  - name: the first malformed message
    interval: 1m
    input_series:
      - {series: 'nfsrdma_bad_messages_total{instance="a",role="server"}', values: '0x4 1x5'}
    alert_rule_test:
      - {alertname: NfsrdmaBadMessages, eval_time: 4m}
      - alertname: NfsrdmaBadMessages
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, role: server}
            exp_annotations:
              summary: a as a server receives malformed messages
              description: The kernel log names the peer, with the cause protocol-error.

  - name: a listener that goes, and not a machine that never had one
    interval: 1m
    input_series:
      - {series: 'nfsrdma_listeners{instance="a"}', values: '2 0x9'}
      - {series: 'nfsrdma_listeners{instance="b"}', values: '0x10'}
    alert_rule_test:
      - {alertname: NfsrdmaListenerGone, eval_time: 2m}
      - alertname: NfsrdmaListenerGone
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: nfsd on a no longer listens on RDMA
              description: Run 'nfsrdmactl doctor' there.

  - name: memory near the limit
    interval: 1m
    input_series:
      - {series: 'nfsrdma_server_memory_bytes{instance="a"}', values: '95x15'}
      - {series: 'nfsrdma_server_memory_limit_bytes{instance="a"}', values: '100x15'}
      - {series: 'nfsrdma_server_memory_bytes{instance="b"}', values: '85x15'}
      - {series: 'nfsrdma_server_memory_limit_bytes{instance="b"}', values: '100x15'}
    alert_rule_test:
      - {alertname: NfsrdmaServerMemoryNearLimit, eval_time: 5m}
      - alertname: NfsrdmaServerMemoryNearLimit
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: The connections of a use over 90% of memory-limit
              description: At the limit, clients get fewer credits and new ones are refused.

  - name: a client that is mostly throttled, and not one that seldom is
    interval: 1m
    input_series:
      - {series: 'nfsrdma_peer_throttled_seconds_total{instance="a",role="server",peer="c"}', values: '0+50x40'}
      - {series: 'nfsrdma_peer_throttled_seconds_total{instance="a",role="server",peer="d"}', values: '0+5x40'}
    alert_rule_test:
      - {alertname: NfsrdmaClientThrottled, eval_time: 20m}
      - alertname: NfsrdmaClientThrottled
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: info, instance: a, role: server, peer: c}
            exp_annotations:
              summary: a holds c back for most of the time
              description: The client is at its max-rpcs or max-bandwidth.
