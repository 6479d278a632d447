-- The outcome of comparing each workload or other object, from its fields.
WITH gathered AS (
    SELECT
        env, namespace, kind, name,
        count(*) FILTER (outcome = 'same') AS same,
        list(
            {
                'what': concat_ws(' ', container, field), 'declared': coalesce(declared, 'absent'),
                'observed': coalesce(observed, 'absent'), 'path': path, 'line': line
            }
            ORDER BY position
        ) FILTER (outcome = 'differs') AS differences,
        list(fault_key) FILTER (outcome = 'differs') AS differing,
        min(cause) AS difference_cause,
        arg_min(note, position) FILTER (outcome = 'unknown') AS doubt,
        list(note ORDER BY field <> 'image', position) FILTER (outcome <> 'unknown' AND note IS NOT NULL) AS notes,
        count(*) FILTER (outcome = 'unknown') AS undecided
    FROM compared_values
    GROUP BY env, namespace, kind, name
)

SELECT
    * EXCLUDE (notes),
    array_to_string(notes[:3], '; ') || if(len(notes) > 3, format('; and {} more', len(notes) - 3), '') AS explained,
    array_to_string([d.what || ' is ' || d.declared || ' in git, ' || d.observed || ' live' FOR d IN differences], '; ')
        AS described,
    [d.what || ' ' || d.declared FOR d IN differences] AS in_git,
    [d.what || ' ' || d.observed FOR d IN differences] AS live
FROM gathered
