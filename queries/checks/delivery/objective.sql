/*
title: Events arrive later than the objective allows
why: >-
  A delivery metric usually starts its clock at the broker, so it leaves out the wait in the outbox
  and stays green while consumers learn of events late.
fix: Find what delays the consumers, or declare the objective that is really met.
severity: warning
needs: [code|prometheus|postgres]
declared: "{percentile} within {within_s}s"
fault_size: poll_interval_s
*/
WITH servers AS (
    SELECT env, min(target) AS url FROM sources WHERE kind = 'prometheus' GROUP BY env
),

worded AS (
    SELECT
        *,
        CASE
            WHEN at_least_s IS NULL AND at_most_s IS NULL THEN NULL
            WHEN at_most_s IS NULL THEN printf('at least %.4gs', at_least_s)
            WHEN coalesce(at_least_s, 0) = 0 THEN printf('at most %.4gs', at_most_s)
            WHEN at_least_s = at_most_s THEN printf('%.4gs', at_most_s)
            ELSE printf('%.4gs to %.4gs', least(at_least_s, at_most_s), greatest(at_least_s, at_most_s))
        END AS real_figure,
        concat_ws(
            '; ',
            percentile || ' from the event is ' || real_figure || printf(', against %.4gs', within_s),
            printf('%.4gs is reported', reported_s),
            printf('the outbox wait is %.4gs ', wait_s) || basis
        ) AS figures
    FROM delivery_objectives
)

SELECT
    env,
    concat_ws('/', objective, route, coalesce(outbox, service)) AS subject,
    service, repo, path, line,
    percentile, within_s, reported_s, wait_s, wait_basis, poll_interval_s, at_least_s, at_most_s,
    CASE WHEN at_least_s > within_s THEN 'fail' WHEN at_most_s <= within_s THEN 'pass' ELSE 'unknown' END
        AS verdict,
    percentile || ' ' || real_figure AS observed,
    CASE WHEN verdict = 'unknown' THEN coalesce(
        missing,
        'the bounds lie on both sides of the objective: time this path from the event, '
        || 'in a histogram with a bucket at the objective'
    ) END AS cause,
    concat_ws('; ', nullif(figures, ''), cause) AS message,
    CASE WHEN wait_s > within_s THEN
        'Poll well inside the objective, or wake the relay on each commit, and clear any backlog. '
        || 'Start the reported clock at the row''s creation.'
    END AS fix,
    CASE
        WHEN wait_s > within_s OR url IS NULL OR expr IS NULL THEN 'trueup sql ' || shell_quote(
            'SELECT * FROM delivery_objectives WHERE objective = ''' || replace(objective, '''', '''''') || ''''
        )
        ELSE 'curl -sG ' || shell_quote(url || '/api/v1/query') || ' --data-urlencode '
            || shell_quote('query=' || expr)
    END AS confirm
FROM worded
LEFT JOIN servers USING (env)
