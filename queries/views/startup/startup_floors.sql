/*
The least startup budget that its owner declared for each live container, in trueup.toml or in a comment on any
line that sets its startup probe (or its liveness probe, where it has no other).
*/
SELECT b.env, b.subject, max(j.floor_s) AS floor_s
FROM startup_probe_lines AS b
JOIN justifications AS j USING (repo, path, line)
WHERE j.floor_s IS NOT NULL
GROUP BY ALL
