/*
title: A constant is many times what its workload needs
why: It wastes capacity or hides failures, and the reason that it was raised for has often gone.
fix: "Lower the value at the line shown, or say why it must stay with `# trueup: REASON`."
severity: info
needs: [prometheus]
fault_keys: fault_keys
phrases:
  story: "{title} of {written}{?, {history}?}"
outcomes:
  oversized: {fail: "{story}; {observed}", declared: "{name} = {text}"}
  fits: {pass: "{story}; {observed}"}
  young: {unknown: "{title} of {written}: {observed}, and it takes three days of readings"}
*/
SELECT
    env, subject,
    CASE WHEN state = 'oversized' THEN state WHEN days >= 3 THEN 'fits' ELSE 'young' END AS outcome,
    if(state = 'oversized' AND is_urgent, 'warning', 'info') AS severity,
    title, written, history, observed, name, text, workload, repo, path, line,
    'value ' || text AS fault_keys, cause, source AS sole_source
FROM internal.inferred_constants
WHERE state IN ('oversized', 'fits') AND list_contains(can_be, 'oversized') AND NOT is_default AND NOT is_justified
