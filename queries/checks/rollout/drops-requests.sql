/*
title: A deploy drops requests
why: Requests that fail on every deploy spend the error budget, and teach a team to deploy less.
fix: Keep a replica serving (maxUnavailable 0), gate traffic on a readiness probe, and sleep a few seconds in preStop.
severity: warning
needs: [repo|cluster|prometheus]
params:
  min_rollouts: 3
  max_chance: 0.01
fault_keys: fault_keys
*/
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

read AS (
    SELECT
        *,
        CASE
            WHEN stops_all THEN strategy || ' stops every replica before a new one is ready'
            WHEN NOT gated THEN 'with no readiness probe, a new pod is sent requests before it listens'
            WHEN pre_stop_sleep_s > 0 AND pre_stop_sleep_s >= grace_s THEN format(
                'preStop of {} sleeps {:g} s of a {} s grace period, so it is killed with no time to drain',
                container, pre_stop_sleep_s, grace_s
            )
        END AS fault,
        CASE
            WHEN stops_all IS NULL THEN 'whether a replica keeps serving cannot be told from ' || strategy
            WHEN NOT has_pre_stop OR pre_stop_sleep_s = 0
                THEN 'no preStop sleep, so it drops requests unless it keeps serving for a while after SIGTERM'
            WHEN pre_stop_sleep_s IS NULL OR grace_s IS NULL THEN 'how long its preStop hook waits cannot be told'
        END AS doubt
    FROM settings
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
    env,
    subject_of(namespace, kind, name, NULL) AS subject,
    CASE
        WHEN shown IS NOT NULL THEN shown
        WHEN fault IS NOT NULL THEN 'fail'
        WHEN doubt IS NULL AND reading IS NULL THEN 'pass'
        ELSE 'unknown'
    END AS verdict,
    CASE
        WHEN shown = 'fail' THEN concat_ws('; ', reading, coalesce(fault, doubt))
        WHEN shown = 'pass' THEN reading
        WHEN fault IS NOT NULL THEN fault
        WHEN missing IS NOT NULL THEN missing
        WHEN reading IS NOT NULL THEN reading || ', which does not settle it; scan again after more rollouts'
        WHEN doubt IS NOT NULL THEN doubt || '. Give a [[rollout]] error query to measure it'
        ELSE 'a replica keeps serving, traffic waits for readiness, and preStop fits the grace period (not measured)'
    END AS message,
    -- A volume that one pod holds at a time leaves no choice of strategy.
    CASE WHEN shown IS NULL AND stops_all AND has_volume_claim THEN 'info' END AS severity,
    strategy || CASE WHEN gated THEN ', gated on a probe' ELSE ', no readiness probe' END || CASE
        WHEN NOT has_pre_stop THEN ', no preStop'
        ELSE ', preStop' || coalesce(format(' {:g} s of {} s', pre_stop_sleep_s, grace_s), '')
    END AS declared,
    reading AS observed,
    -- Environments that inherit one declaration are one finding.
    CASE WHEN shown IS NULL THEN fault || ', as declared at ' || repo || ':' || path || coalesce(':' || line, '') END AS cause,
    CASE
        WHEN shown IS NOT NULL THEN NULL
        WHEN stops_all AND kind = 'StatefulSet' THEN 'Keep a second replica serving, or accept the gap with a waiver.'
        WHEN stops_all AND has_volume_claim
            THEN 'If two pods can share its volume, roll with maxUnavailable 0. Otherwise accept the gap with a waiver.'
        WHEN stops_all THEN 'Use a rolling update with maxUnavailable 0, so that a replica keeps serving.'
        WHEN NOT gated THEN 'Add a readiness probe, so that traffic waits until the pod listens.'
        WHEN fault IS NOT NULL THEN 'Shorten the preStop sleep, or raise terminationGracePeriodSeconds.'
    END AS fix,
    CASE
        WHEN side = 'live'
            THEN 'kubectl -n ' || shell_quote(namespace) || ' get ' || shell_quote(lower(kind) || '/' || name) || ' -o yaml'
    END AS confirm,
    fault_keys, expr, rollouts, raised, chance, repo, path, line,
    CASE WHEN shown IS NOT NULL THEN measured.source ELSE coalesce(declared.source, measured.source) END AS source
FROM declared
FULL JOIN measured USING (env, namespace, kind, name)

UNION ALL BY NAME

SELECT * FROM cluster_gaps
