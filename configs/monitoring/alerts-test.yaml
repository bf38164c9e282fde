# promtool test rules alerts-test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 10s
tests:
  - name: EfatxDown
    interval: 10s
    input_series:
      - {series: 'up{job="efatx", instance="a"}', values: '1 1 1 0x20'}
    alert_rule_test:
      - {eval_time: 50s, alertname: EfatxDown, exp_alerts: []}
      - eval_time: 70s
        alertname: EfatxDown
        exp_alerts:
          - exp_labels: {severity: critical, job: efatx, instance: a}
            exp_annotations: {summary: "efatx on a does not answer"}
  - name: EfatxEndpointFailing
    interval: 10s
    input_series:
      - {series: 'efatx_endpoint_health{endpoint="e", health="failing"}', values: '0 0 0 1x20'}
    alert_rule_test:
      - {eval_time: 30s, alertname: EfatxEndpointFailing, exp_alerts: []}
      - eval_time: 40s
        alertname: EfatxEndpointFailing
        exp_alerts:
          - exp_labels: {severity: critical, endpoint: e, health: failing}
            exp_annotations: {summary: "Endpoint e is off air"}
  - name: EfatxDestinationDown
    interval: 10s
    input_series:
      - {series: 'efatx_destination_state{endpoint="e", destination="main", state="error"}', values: '0 0 0 1x20'}
      - {series: 'efatx_endpoint_state{endpoint="e", state="connected"}', values: '1x24'}
      - {series: 'efatx_destination_state{endpoint="off", destination="main", state="error"}', values: '0 0 0 1x20'}
      - {series: 'efatx_endpoint_state{endpoint="off", state="connected"}', values: '0x24'}
    alert_rule_test:
      - {eval_time: 10s, alertname: EfatxDestinationDown, exp_alerts: []}
      - eval_time: 50s
        alertname: EfatxDestinationDown
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: e, destination: main}
            exp_annotations: {summary: "Endpoint e is on air without main"}
  - name: EfatxPayloadsFailed
    interval: 10s
    input_series:
      - {series: 'efatx_endpoint_failures_total{endpoint="e", cause="dropped"}', values: '0 0 0 1x20'}
      - {series: 'efatx_endpoint_failures_total{endpoint="e", cause="stopped"}', values: '0 0 0 1x20'}
    alert_rule_test:
      - {eval_time: 3m, alertname: EfatxPayloadsFailed, exp_alerts: []}
      - eval_time: 40s
        alertname: EfatxPayloadsFailed
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: e, cause: dropped}
            exp_annotations: {summary: "Payloads of endpoint e failed as dropped"}
  - name: EfatxPayloadsLate
    interval: 10s
    input_series:
      - {series: 'efatx_endpoint_late_payloads_total{endpoint="e"}', values: '0 0 0 1x20'}
    alert_rule_test:
      - {eval_time: 3m, alertname: EfatxPayloadsLate, exp_alerts: []}
      - eval_time: 40s
        alertname: EfatxPayloadsLate
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: e}
            exp_annotations: {summary: "Payloads of endpoint e missed their deadline"}
  - name: EfatxOnFallback
    interval: 10s
    input_series:
      - {series: 'efatx_endpoint_filled_payloads_total{endpoint="e"}', values: '0 0 0 1x20'}
    alert_rule_test:
      - {eval_time: 2m, alertname: EfatxOnFallback, exp_alerts: []}
      - eval_time: 40s
        alertname: EfatxOnFallback
        exp_alerts:
          - exp_labels: {severity: warning, endpoint: e}
            exp_annotations: {summary: "Endpoint e is filling in for its producer"}
  - name: EfatxReceiverFailing
    interval: 10s
    input_series:
      - {series: 'efatx_receiver_health{receiver="r", health="failing"}', values: '0 0 0 1x20'}
    alert_rule_test:
      - {eval_time: 10s, alertname: EfatxReceiverFailing, exp_alerts: []}
      - eval_time: 30s
        alertname: EfatxReceiverFailing
        exp_alerts:
          - exp_labels: {severity: critical, receiver: r, health: failing}
            exp_annotations: {summary: "Receiver r cannot write"}
  - name: EfatxStreamGaps
    interval: 10s
    input_series:
      - {series: 'efatx_stream_gaps_total{receiver="r", stream="1"}', values: '0 0 0 1x20'}
    alert_rule_test:
      - {eval_time: 3m, alertname: EfatxStreamGaps, exp_alerts: []}
      - eval_time: 40s
        alertname: EfatxStreamGaps
        exp_alerts:
          - exp_labels: {severity: warning, receiver: r, stream: "1"}
            exp_annotations: {summary: "Stream 1 at receiver r has gaps"}
  - name: EfatxStreamIdle
    interval: 10s
    input_series:
      - {series: 'efatx_stream_idle{receiver="r", stream="1"}', values: '0 0 0 1x80'}
      - {series: 'efatx_stream_payloads_total{receiver="r", stream="1"}', values: '0 500 1000x81'}
    alert_rule_test:
      - {eval_time: 12m, alertname: EfatxStreamIdle, exp_alerts: []}
      - eval_time: 50s
        alertname: EfatxStreamIdle
        exp_alerts:
          - exp_labels: {severity: warning, receiver: r, stream: "1"}
            exp_annotations: {summary: "Stream 1 at receiver r has stopped"}
  - name: EfatxLinkDegraded
    interval: 10s
    input_series:
      - {series: 'efatx_link_health{instance="a", link="rdmap0s6", health="degraded"}', values: '0 0 0 1x20'}
    alert_rule_test:
      - {eval_time: 60s, alertname: EfatxLinkDegraded, exp_alerts: []}
      - eval_time: 100s
        alertname: EfatxLinkDegraded
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, link: rdmap0s6, health: degraded}
            exp_annotations: {summary: "Link rdmap0s6 on a is degraded"}
