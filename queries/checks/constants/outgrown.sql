/*
title: A workload has outgrown one of its constants
why: A limit, pool, bound or timeout that was sized for less load fails at the next peak.
fix: Raise the value at the line shown, or find out why the workload needs more.
severity: warning
needs: [cluster|prometheus|postgres]
fault_keys: fault_keys
phrases:
  story: "{title} of {written}{?, {history}?}"
outcomes:
  outgrown: {fail: "{story}; {observed}", declared: "{name} = {text}"}
  fits: {pass: "{story}; {observed}"}
  oversized: {pass: "{story}; {observed}"}
  unknown: {unknown: "{title} of {written}: {observed}"}
  unserved: {unknown: "{unjudged} cannot be judged: {observed}"}
*/
WITH judged AS (
    FROM internal.inferred_constants
    WHERE list_contains(can_be, 'outgrown')
        AND (state IN ('outgrown', 'fits', 'oversized') OR (state = 'unknown' AND source IS NOT NULL AND NOT is_default))
)

SELECT
    env, subject, state AS outcome, title, written, history, observed, name, text, workload, repo, path, line,
    'value ' || text AS fault_keys, cause, source AS sole_source, NULL AS unjudged
FROM judged
WHERE state <> 'unknown' OR is_served

UNION ALL BY NAME

-- One missing metric is one thing to mend, however many workloads it leaves unjudged.
SELECT
    env, 'unmeasured/' || kind AS subject, 'unserved' AS outcome, min(observed) AS observed,
    counted(count(*), 'setting') || ' of the kind "' || min(title) || '"' AS unjudged, min(source) AS sole_source
FROM judged
WHERE state = 'unknown' AND NOT is_served AND metric IS NOT NULL
GROUP BY env, kind
