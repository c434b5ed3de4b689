# docs/operating.md says what to do about each alert.
groups:
  - name: hasoc
    rules:
      - alert: HasocNoWorkers
        expr: absent(hasoc_model_info)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: No worker is running.}
      - alert: HasocWorkerStalled
        expr: hasoc_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} has work waiting and gets none done."}
      - alert: HasocWorkerRestarting
        expr: changes(process_start_time_seconds[15m]) > 2 and on (job, instance) last_over_time(hasoc_healthy[15m])
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} keeps restarting."}
      - alert: HasocMissedRecords
        # A new worker counts them before its first scrape, which increase() alone would not see.
        expr: >
          increase(hasoc_missed_records_total[1h]) > 0
          or (hasoc_missed_records_total > 0 unless hasoc_missed_records_total offset 1h)
        labels: {severity: critical}
        annotations: {summary: Records left the raw topic before the group read them.}
      - alert: HasocFallingBehind
        expr: sum by (job) (hasoc_lag_records) > 10000 and sum by (job) (deriv(hasoc_lag_records[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The lag is large and growing.}
      - alert: HasocManyDeadLetters
        expr: >
          sum by (job) (rate(hasoc_events_total{outcome="dead_letter"}[10m]))
          / sum by (job) (rate(hasoc_events_total[10m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations: {summary: More than 1% of the records are dead letters.}
      - alert: HasocScoreDrift
        expr: >
          abs(
            sum by (job) (rate(hasoc_hof_score_sum[1h])) / sum by (job) (rate(hasoc_hof_score_count[1h]))
            - sum by (job) (rate(hasoc_hof_score_sum[1h] offset 1d))
            / sum by (job) (rate(hasoc_hof_score_count[1h] offset 1d))
          ) > 0.1
        for: 1h
        labels: {severity: info}
        annotations: {summary: The mean hof_score has moved by more than 0.1 since yesterday.}
      - alert: HasocMixedModels
        expr: count by (job) (count by (job, model) (hasoc_model_info)) > 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: The workers of one job serve different checkpoints.}
