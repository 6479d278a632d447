/*
title: A document's evidence no longer holds
why: A decision outlives the figures that it was made on, unless something measures them again.
fix: Revisit the decision, then record today's figures with `trueup evidence fill --addendum` and restate `holds`.
severity: warning
needs: [repo]
message: "{place} {name}: {detail}"
passed: "{place} {name} is {state}: {detail}"
unknown: "{place} {name}: {detail}"
declared: "{holds}"
confirm: "trueup evidence verify {path}"
fault_keys: fault_keys
*/
SELECT
    env,
    concat_ws('/', repo, path) || '#' || name
        || coalesce('~' || nullif(row_number() OVER (PARTITION BY env, repo, path, name ORDER BY line), 1), '')
        AS subject,
    CASE
        WHEN state IN ('broken', 'edited') THEN 'fail'
        WHEN state IN ('unchanged', 'moved') THEN 'pass'
        ELSE 'unknown'
    END AS verdict,
    CASE WHEN state = 'edited' THEN 'Undo the edit, or measure again with `trueup evidence fill --refresh`.' END AS fix,
    state AS fault_keys,
    now AS observed,
    concat_ws(':', path, line) AS place,
    name, state, detail, holds, filled_on, was, changes[:10] AS changes, repo, path, line
FROM evidence_verdicts
