-- For each workload, what its settings risk on a deploy, and what its error query measured.
-- It takes the parameters of `rollout/drops-requests`.
WITH seen_live AS (
    SELECT d.*
    FROM deploy_settings AS d
    JOIN live_workloads USING (side, source, env, namespace, kind, name)
),

-- What runs wins over what a repository says should run.
settings AS (
    SELECT l.* REPLACE (m.repo AS repo, m.path AS path, m.line AS line)
    FROM seen_live AS l
    LEFT JOIN declared_matches AS m USING (env, namespace, kind, name)
    UNION ALL BY NAME
    SELECT * FROM deploy_settings AS d
    WHERE side = 'declared' AND NOT EXISTS (
        SELECT 1 FROM declared_matches AS m
        WHERE m.live_source IS NOT NULL AND m.declared_source = d.source AND m.kind = d.kind AND m.name = d.name
            AND m.declared_env IS NOT DISTINCT FROM d.env AND m.declared_namespace IS NOT DISTINCT FROM d.namespace
    )
),

-- No Service is shown to be absent unless all were seen.
selections AS (
    SELECT
        source, env, namespace, kind, name, root,
        CASE
            WHEN bool_or(is_selected) THEN true
            WHEN bool_or(is_selected IS NULL) THEN NULL
            WHEN bool_and(if(
                side = 'live',
                EXISTS (
                    FROM internal.object_listings AS l
                    WHERE l.env = s.env AND l.kind = 'Service' AND (l.namespace IS NULL OR l.namespace = s.namespace)
                ),
                services > 0 AND NOT EXISTS (FROM unrendered AS u WHERE u.source = s.source AND coalesce(u.env = s.env, true))
            )) THEN false
        END AS is_selected
    FROM internal.selections AS s
    GROUP BY ALL
),

read AS (
    SELECT
        settings.*,
        -- A dump may lack the Service that git declares.
        coalesce(s.is_selected, (
            SELECT nullif(bool_or(d.is_selected), false) FROM declared_matches AS m
            JOIN selections AS d ON (d.source, d.kind, d.name, d.root) = (m.declared_source, m.kind, m.name, m.root)
            WHERE (m.env, m.namespace, m.kind, m.name) = (settings.env, settings.namespace, settings.kind, settings.name)
        )) AS is_selected,
        CASE
            WHEN stops_all AND settings.kind = 'StatefulSet' THEN 'stops its only replica'
            WHEN stops_all THEN if(has_volume_claim, 'stops for its volume', 'stops all')
            WHEN NOT gated THEN 'ungated'
            WHEN pre_stop_sleep_s > 0 AND pre_stop_sleep_s >= grace_s THEN 'oversleeps'
        END AS fault,
        CASE
            WHEN stops_all IS NULL THEN 'unclear strategy'
            WHEN NOT has_pre_stop OR pre_stop_sleep_s = 0 THEN 'no sleep'
            WHEN pre_stop_sleep_s IS NULL OR grace_s IS NULL THEN 'unclear hook'
        END AS doubt
    FROM settings
    LEFT JOIN selections AS s
        ON (s.kind, s.name) = (settings.kind, settings.name)
        AND (s.source, s.env, s.namespace, s.root) IS NOT DISTINCT FROM (settings.source, settings.env, settings.namespace, settings.root)
),

declared AS (
    SELECT
        *,
        -- Measured errors have no key: they come and go with the rollouts that Prometheus still holds.
        flatten(list([
            if(stops_all, 'stops-all', NULL),
            if(NOT gated, container || ' no-readiness', NULL),
            if(pre_stop_sleep_s > 0 AND pre_stop_sleep_s >= grace_s, container || ' no-drain', NULL)
        ]) OVER (PARTITION BY env, namespace, kind, name)) AS fault_keys
    FROM read
    QUALIFY row_number() OVER (
        PARTITION BY env, namespace, kind, name ORDER BY fault NULLS LAST, doubt NULLS LAST, root, container
    ) = 1
),

measured AS (
    SELECT
        *,
        CASE
            WHEN missing IS NOT NULL OR rollouts < $min_rollouts THEN NULL
            WHEN chance <= $max_chance AND errors > expected THEN 'fail'
            -- One harmless rollout in ten may stand out, but not by many errors.
            WHEN raised = 0 OR (raised * 10 <= rollouts AND errors <= 1.5 * expected) THEN 'pass'
        END AS shown,
        coalesce(missing, format(
            'errors rose in {} of {} rollouts: {:.0f} against {:.0f} in as much time around them',
            raised, rollouts, errors, expected
        )) AS reading
    FROM deploy_errors
    QUALIFY row_number() OVER (
        PARTITION BY env, namespace, kind, name ORDER BY shown = 'fail' DESC NULLS LAST, shown NULLS FIRST, expr
    ) = 1
)

SELECT
    env, subject_of(namespace, kind, name, NULL) AS subject, shown, fault, doubt, missing, reading AS observed,
    starts_with(fault, 'stops') AS is_stop, fault = 'ungated' AS is_ungated, fault = 'oversleeps' AS is_oversleep,
    fault IS NULL AND doubt = 'no sleep' AS is_sleepless, path IS NOT NULL AS path_known,
    -- One replica, or a volume that one pod holds at a time, is a choice that was made with the gap in mind.
    -- constants/conflict warns of a sleep that outlasts the grace period.
    CASE WHEN shown IS NULL AND (fault = 'oversleeps' OR (stops_all AND (has_volume_claim OR replicas = 1))) THEN 'info' END AS severity,
    is_selected,
    strategy || if(gated, ', gated on a probe', ', no readiness probe') || CASE
        WHEN NOT has_pre_stop THEN ', no preStop'
        ELSE ', preStop' || coalesce(format(' {:g} s of {} s', pre_stop_sleep_s, grace_s), '')
    END AS declared,
    CASE
        WHEN side = 'live'
            THEN 'kubectl -n ' || shell_quote(namespace) || ' get ' || shell_quote(lower(kind) || '/' || name) || ' -o yaml'
    END AS confirm,
    strategy, container, pre_stop_sleep_s, grace_s, fault_keys, expr, rollouts, raised, chance, repo, path, line,
    if(shown IS NOT NULL, measured.source, coalesce(declared.source, measured.source)) AS source
FROM declared
FULL JOIN measured USING (env, namespace, kind, name)
