# Alerts on trueup itself, over the output of `trueup check --format openmetrics`. See docs/unattended.md.
groups:
  - name: trueup
    rules:
      # A textfile and the Pushgateway serve their last values for ever, so `up` says nothing of trueup.
      - alert: TrueupQuiet
        expr: time() - trueup_judged_timestamp_seconds > trueup_max_age_seconds
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: trueup last reported {{ $value | humanizeDuration }} ago.
          description: Its verdicts are out of date. Look at the job that runs `trueup check`.
      - alert: TrueupAbsent
        expr: absent(trueup_judged_timestamp_seconds)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Prometheus has no metrics from trueup.
          description: Look at the job that runs `trueup check`, and at the exporter that serves its output.
      # A source that was never read has a last success of 0.
      - alert: TrueupSourceUnread
        expr: time() - trueup_source_last_success_timestamp_seconds > trueup_source_max_age_seconds
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: trueup has not read {{ $labels.source }} within max_age.
          description: Run `trueup doctor`, or retire the source with `trueup snapshots forget`.
      - alert: TrueupSourcePartial
        expr: trueup_source_gaps > 0
        for: 2d
        labels: {severity: warning}
        annotations:
          summary: trueup reads {{ $labels.source }} only in part.
          description: "`trueup check --all` lists the gaps. Mend or waive them."
      - alert: TrueupCheckBroken
        expr: trueup_check_broken == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The check {{ $labels.check }} cannot be run.
          description: "`trueup check` prints the error."
