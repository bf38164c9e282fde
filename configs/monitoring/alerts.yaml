# Prometheus alert rules. docs/runbook.md has a section for each, under the alert's name.
groups:
  - name: efatx
    rules:
      - alert: EfatxDown
        expr: up{job="efatx"} == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "efatx on {{ $labels.instance }} does not answer"
      - alert: EfatxEndpointFailing
        expr: efatx_endpoint_health{health="failing"} == 1
        for: 5s
        labels: {severity: critical}
        annotations:
          summary: "Endpoint {{ $labels.endpoint }} is off air"
      - alert: EfatxDestinationDown
        expr: >
          sum without (state) (efatx_destination_state{state=~"connecting|error"}) == 1
          and ignoring (destination, state) efatx_endpoint_state{state="connected"} == 1
        for: 10s
        labels: {severity: warning}
        annotations:
          summary: "Endpoint {{ $labels.endpoint }} is on air without {{ $labels.destination }}"
      - alert: EfatxPayloadsFailed
        expr: increase(efatx_endpoint_failures_total{cause!="stopped"}[2m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Payloads of endpoint {{ $labels.endpoint }} failed as {{ $labels.cause }}"
      - alert: EfatxPayloadsLate
        expr: increase(efatx_endpoint_late_payloads_total[2m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Payloads of endpoint {{ $labels.endpoint }} missed their deadline"
      - alert: EfatxOnFallback
        expr: increase(efatx_endpoint_filled_payloads_total[1m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Endpoint {{ $labels.endpoint }} is filling in for its producer"
      - alert: EfatxReceiverFailing
        expr: efatx_receiver_health{health="failing"} == 1
        labels: {severity: critical}
        annotations:
          summary: "Receiver {{ $labels.receiver }} cannot write"
      - alert: EfatxStreamGaps
        expr: increase(efatx_stream_gaps_total[2m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Stream {{ $labels.stream }} at receiver {{ $labels.receiver }} has gaps"
      - alert: EfatxStreamIdle
        # A stream that ended long ago is no news.
        expr: efatx_stream_idle == 1 and increase(efatx_stream_payloads_total[10m]) > 0
        for: 10s
        labels: {severity: warning}
        annotations:
          summary: "Stream {{ $labels.stream }} at receiver {{ $labels.receiver }} has stopped"
      - alert: EfatxLinkDegraded
        expr: efatx_link_health{health="degraded"} == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Link {{ $labels.link }} on {{ $labels.instance }} is degraded"
