-- For each workload with a readiness policy, the rules that it breaks.
WITH rules AS (
    SELECT
        *,
        state <> 'unknown' AND (rule = 'must') <> (state = 'gates') AS broken,
        dependency || CASE state
            WHEN 'gates' THEN ' gates' WHEN 'absent' THEN ' does not gate' ELSE ' is ' || state
        END AS finding
    FROM readiness_rules
),

judged AS (
    SELECT
        env,
        subject,
        service,
        bool_or(named) AS named,
        CASE WHEN bool_or(broken) THEN 'fail' WHEN bool_or(state = 'unknown') THEN 'unknown' ELSE 'pass' END AS verdict,
        string_agg(
            CASE
                WHEN rule = 'never' THEN 'gates on ' || dependency || ', which it must never'
                WHEN state = 'report-only' THEN 'only reports ' || dependency || ', which must gate it'
                ELSE 'does not gate on ' || dependency || ', which it must'
            END,
            '; ' ORDER BY rule, dependency
        ) FILTER (broken) AS breaches,
        list(rule || ' ' || dependency) FILTER (broken) AS fault_keys,
        string_agg(DISTINCT detail, '; ' ORDER BY detail) FILTER (state = 'unknown') AS doubts,
        string_agg(rule || ' ' || dependency, ', ' ORDER BY rule, dependency) AS declared,
        string_agg(finding, ', ' ORDER BY rule, dependency) AS observed,
        first(
            {'detail': detail, 'repo': repo, 'path': path, 'line': line} ORDER BY broken DESC, rule, dependency
        ) AS lead,
        min(source) AS source
    FROM rules
    GROUP BY env, subject, service
)

SELECT
    * EXCLUDE (lead, verdict), verdict AS outcome, unnest(lead),
    if(lead.path NOTNULL, concat_ws(':', lead.repo, lead.path, lead.line), NULL) AS place
FROM judged
