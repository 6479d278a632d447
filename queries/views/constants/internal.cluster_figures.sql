-- The figures of the catalogue's `cluster` readings, one to a row.
WITH ooms AS (
    SELECT env, namespace, workload_kind, workload, container, count(DISTINCT pod) AS kills, s.source
    FROM container_exits AS e
    JOIN (SELECT env, max(captured_at) AS captured_at, arg_max(source, captured_at) AS source FROM sources WHERE kind = 'cluster' GROUP BY env) AS s USING (env)
    -- A pod that has gone since may have had another limit.
    SEMI JOIN pods USING (env, namespace, pod)
    WHERE cause = 'out of memory' AND ended_at > captured_at - INTERVAL 7 DAY
    GROUP BY ALL
),

timeouts AS (
    SELECT e.env, e.namespace, workload_kind, workload, container, probe, sum(count) AS timeouts, min(e.source) AS source
    FROM events AS e
    JOIN pods AS p ON (p.source, p.namespace, p.pod) = (e.source, e.namespace, e.object_name)
    -- A pod that never answers is stuck, and no longer timeout would help it.
    WHERE timed_out AND p.ready
    GROUP BY ALL
),

wide AS (
    SELECT *, 'oom' AS reading FROM ooms
    UNION ALL BY NAME
    SELECT * EXCLUDE (probe), probe || ' timeouts' AS reading FROM timeouts
    UNION ALL BY NAME
    SELECT a.env, namespace, workload_kind, workload, 'autoscaler' AS reading, replicas AS running, source,
        coalesce(date_diff('second', limited_at, captured_at), 0) AS limited_s
    FROM autoscalers AS a JOIN sources USING (source)
    WHERE replicas IS NOT NULL
    UNION ALL BY NAME
    SELECT env, namespace, workload_kind, workload, container, 'boots' AS reading, max(slowest_s) AS boot_s
    FROM boot_summaries GROUP BY ALL
    UNION ALL BY NAME
    SELECT env, namespace, workload_kind, workload, reading, min(source) AS source,
        count(*) FILTER (query = 'seconds') AS runs, sum(total) FILTER (query = 'exceeded') AS exceeded,
        max(highest) FILTER (query = 'seconds') AS longest_s, min(lowest) FILTER (query = 'seconds') AS shortest_s,
        median(total) FILTER (query = 'seconds') AS usual_s
    FROM usage WHERE reading = 'jobs' GROUP BY ALL
    UNION ALL BY NAME
    SELECT env, namespace, workload_kind, workload, reading, source, highest AS connected
    FROM usage WHERE reading = 'connections'
)

UNPIVOT (
    SELECT env, namespace, workload_kind, workload, container, reading, source,
        COLUMNS('^(kills|timeouts|running|limited_s|boot_s|runs|exceeded|longest_s|shortest_s|usual_s|connected)$')::DOUBLE
    FROM wide
)
ON COLUMNS(* EXCLUDE (env, namespace, workload_kind, workload, container, reading, source)) INTO NAME figure VALUE value
