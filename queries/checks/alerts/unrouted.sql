/*
title: Alert reaches nobody
why: >-
  An alert that fires into a receiver with no integration, or into a route that is always silent, looks
  just like one that paged somebody. The first to hear of the fault is a customer.
fix: Route the alert to a receiver that has an integration, or delete it.
severity: warning
needs: [repo|prometheus|alertmanager]
fault_keys: fault
outcomes:
  delivered: {pass: "{explanation}"}
  dropped_on_purpose: {pass: "{explanation}"}
  unknown: {unknown: "{explanation}"}
  no_alertmanager:
    fail: "{explanation}"
    fix: Name an Alertmanager under `alerting.alertmanagers`, and check that its Service has ready endpoints.
  no_integration:
    fail: "{explanation}"
    fix: Give the receiver a pager, chat, mail or webhook configuration, or route to one that has it.
  no_route:
    fail: "{explanation}"
    fix: Give the alert the labels that a route asks for, or add a route for it before any that drops it.
  never_matches:
    fail: "{explanation}"
    fix: Correct the route's matchers, and try them with `amtool config routes test`.
  namespace_enforced:
    fail: "{explanation}"
    fix: >-
      Move the AlertmanagerConfig to the alert's namespace and keep the `namespace` label in the rule, or set
      the Alertmanager's `alertmanagerConfigMatcherStrategy` to `OnNamespaceExceptForAlertmanagerNamespace`.
  muted:
    fail: "{explanation}"
    fix: Narrow the time interval, or take it off the route.
  silenced:
    fail: "{explanation}"
    fix: End the silence with `amtool silence expire`, or delete the alert if nobody wants it.
  inhibited:
    fail: "{explanation}"
    fix: Narrow the inhibition's source matchers, give it `equal` labels, or mend the alert that always fires.
  relabelled:
    fail: "{explanation}"
    fix: Narrow the step in `alert_relabel_configs`, or delete the alert if nobody wants it.
*/
SELECT
    env,
    subject,
    outcome,
    outcome AS fault,
    CASE WHEN is_minor THEN 'info' END AS severity,
    explanation,
    cause,
    receivers,
    CASE
        WHEN outcome = 'silenced' THEN 'amtool silence query --alertmanager.url ' || shell_quote(live.url)
        WHEN cardinality(labels) > 0 AND outcome NOT IN ('muted', 'inhibited', 'relabelled') THEN 'amtool config routes test '
            || coalesce('--alertmanager.url ' || shell_quote(live.url), '--config.file ' || shell_quote(config_file)) || ' '
            || array_to_string([shell_quote(one.key || '=' || one.value) FOR one IN map_entries(labels)], ' ')
    END AS confirm,
    repo,
    path,
    line
FROM alert_routes AS route
LEFT JOIN (
    SELECT env, min(target) AS url FROM sources WHERE kind = 'alertmanager' AND target LIKE 'http%' GROUP BY env
) AS live USING (env)
WHERE NOT is_covered
    -- A dead alert has no series to take labels from, and has a finding already.
    AND NOT (outcome = 'unknown' AND EXISTS (
        FROM alert_reach WHERE (env, subject, ability) = (route.env, route.subject, 'cannot_fire')
    ))
