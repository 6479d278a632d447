/*
title: A document states a figure that the rule or the constant does not have
why: Whoever is on call acts on the figure in the runbook, and the system on the one in the rule or the code.
fix: Decide which of the two is right, and change the other.
severity: warning
needs: [repo]
message: "{place} says {stated}; {name} has {actual}{where_set}"
passed: "{place} says {stated}, as {name} has it"
unknown: "{place} says {stated}: {doubt}"
fault_keys: fault_keys
*/
SELECT
    NULL AS env,
    concat_ws('/', repo, coalesce(path, 'trueup.toml')) || '#' || name || '.' || aspect || coalesce(
        '~' || nullif(row_number() OVER (PARTITION BY repo, path, name, aspect ORDER BY line, stated), 1), ''
    ) AS subject,
    verdict,
    stated AS declared,
    actual AS observed,
    -- The figures alone, where there are any, so that rewording the sentence changes nothing.
    array_to_string(
        [coalesce(nullif(regexp_extract(side, '\d+(\.\d+)?'), ''), lower(side)) FOR side IN [stated, actual]], ' for '
    ) AS fault_keys,
    concat_ws(':', coalesce(path, 'trueup.toml'), line) AS place,
    coalesce(' (' || set_in || ')', '') AS where_set,
    'grep -nF -A8 -e ' || shell_quote(regexp_extract(name, '[^.]*$')) || ' -- '
        || shell_quote(regexp_replace(coalesce(set_in, path, 'trueup.toml'), ':[0-9]+$', '')) AS confirm,
    name, aspect, stated, actual, doubt, repo, path, line
FROM figure_matches
