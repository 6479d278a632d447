/*
How long each live container may take to start: its startup probe, else its liveness probe. The kubelet decides
to kill it between `earliest_kill_s` and `latest_kill_s`; `budget_s` is the round figure.
`basis` is `template`, or `pod` where the workload was not
read and its newest pod stands in. `field` is the setting that makes most of the budget. `path` and `line` say where
git sets it, provided that git's value (`declared_value`) is the live one (`value`). `cause` and `confirm` are for findings.
*/
WITH budgets AS (
    SELECT
        env,
        subject,
        namespace, workload_kind, workload, container, type, handler,
        initial_delay_s, period_s, timeout_s, failure_threshold,
        earliest_kill(initial_delay_s, period_s, failure_threshold) AS earliest_kill_s,
        latest_kill(initial_delay_s, period_s, timeout_s, failure_threshold) AS latest_kill_s,
        budget(initial_delay_s, period_s, timeout_s, failure_threshold) AS budget_s,
        basis,
        source,
        confirm,
        -- Three failures is the default, so with no more than that the length comes from the spacing.
        CASE
            WHEN 2 * initial_delay_s > budget_s THEN {field: 'initialDelaySeconds', value: initial_delay_s}
            WHEN failure_threshold > 3 THEN {field: 'failureThreshold', value: failure_threshold}
            WHEN timeout_s > period_s THEN {field: 'timeoutSeconds', value: timeout_s}
            ELSE {field: 'periodSeconds', value: period_s}
        END AS setting
    FROM live_probes
    WHERE type <> 'readiness'
    QUALIFY row_number() OVER (
        PARTITION BY env, subject ORDER BY type = 'startup' DESC
    ) = 1
)

SELECT
    b.* EXCLUDE (setting),
    b.setting.field AS field,
    b.setting.value AS value,
    d.value AS declared_value,
    CASE WHEN d.value = b.setting.value THEN d.repo END AS repo,
    CASE WHEN d.value = b.setting.value THEN d.path END AS path,
    CASE WHEN d.value = b.setting.value THEN d.line END AS line,
    format(
        '{} probe with delay {}, period {}, timeout {}, threshold {}',
        b.type, initial_delay_s, period_s, timeout_s, failure_threshold
    ) AS settings,
    CASE
        WHEN d.value = b.setting.value
            THEN format('{}: {} at {}', d.field, d.value, concat_ws(':', d.repo, d.path, d.line))
        ELSE settings
    END AS cause
FROM budgets AS b
LEFT JOIN probe_lines AS d ON d.env = b.env AND d.subject = b.subject AND d.type = b.type AND d.field = b.setting.field
