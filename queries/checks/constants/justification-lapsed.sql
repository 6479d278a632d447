/*
title: A constant's justification has lapsed
why: A workaround outlives its defect, and a value its review, unless something says so.
fix: Take the workaround out, or confirm the value and set a new review date.
severity: warning
needs: [repo|code]
message: "{name} = {text}: {state}{ask}"
passed: "{name} = {text}: {state}"
unknown: "{place}: {state}"
declared: "{name} = {text}"
fault_keys: fault_keys
*/
WITH judged AS (
    SELECT
        *,
        review_on < as_of()::DATE AS overdue,
        -- A value set after the fix is no longer the workaround.
        fixed AND NOT coalesce(set_at::DATE > fixed_on, false) AS outlived
    FROM justifications
    JOIN constant_places USING (repo, path, line, name)
    WHERE review_on IS NOT NULL OR defect IS NOT NULL OR fixed OR problem IS NOT NULL
)

SELECT
    NULL::VARCHAR AS env,
    subject,
    CASE WHEN overdue OR outlived THEN 'fail' WHEN problem IS NULL THEN 'pass' ELSE 'unknown' END AS verdict,
    CASE
        WHEN outlived THEN concat('the defect it works around', ' (' || defect || ')', ' was fixed', ' on ' || fixed_on)
        WHEN overdue THEN 'its review was due on ' || review_on
        WHEN problem IS NOT NULL THEN problem
        ELSE concat_ws(
            '; ',
            'its review is due on ' || review_on,
            CASE WHEN fixed THEN 'it was set after its defect was fixed' ELSE 'not declared fixed: ' || defect END
        )
    END AS state,
    [if(overdue, 'review-overdue', NULL), if(outlived, 'defect-fixed', NULL)] AS fault_keys,
    coalesce('; its owner is ' || owner, '') AS ask,
    concat_ws(':', path, line) AS place,
    name, text, defect, set_at, service, repo, path, line, source
FROM judged

UNION ALL BY NAME

SELECT
    'config/' || selector || coalesce('~' || nullif(row_number() OVER (PARTITION BY selector ORDER BY entry), 1), '')
        AS subject,
    'unknown' AS verdict,
    '[[constant]] ' || entry AS place,
    selector || ' matches no constant; `trueup evidence show constants` lists their paths and names' AS state
FROM config.constants
WHERE path IS NULL
