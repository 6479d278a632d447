/*
title: Monitor or job scrapes nothing
why: >-
  When nothing is scraped, every alert and panel over those metrics goes quiet, and looks healthy. With no
  target at all there is no `up` series either, so not even `up == 0` fires.
fix: Correct the monitor's selector or port, and look for it on the server's targets page.
severity: warning
needs: [repo|prometheus]
fault_keys: fault
phrases:
  behind: "{?; so {dead_alerts} cannot fire?}"
outcomes:
  up: {pass: "{targets_up} of {targets} targets are up"}
  selects: {pass: "selects {chosen}{?, with the port {wanted}?}"}
  no_port:
    fail: "names the port {wanted}, but {chosen} has {offered}, so it has no target{?{behind}?}"
    fix: Name a port that the Service or container has. `port` takes a port's name, never its number.
  one_port_missing:
    fail: "names the port {missing}, but {chosen} has {offered}"
    severity: info
    fix: Remove that endpoint, or add the port.
  selects_nothing:
    fail: "selects nothing with {selector}: {near_miss}{?{behind}?}"
    fix: Make its `selector` and `namespaceSelector` fit the labels and namespace of what it should scrape.
  passed_over:
    fail: "no Prometheus selects it: {passed_over}{?{behind}?}"
    fix: Give the monitor the label that Prometheus asks for, or widen that selector.
  not_loaded:
    fail: "the server has no scrape config for it{?{behind}?}"
    fix: Check that it is deployed, and that the Prometheus object's selectors take in its labels and namespace.
  no_target:
    fail: "has no target: it discovers none, or its relabelling drops them all{?{behind}?}"
    fix: Open the server's service discovery page, and compare the discovered labels with its selector and port.
  down:
    fail: "{targets_down} of {targets} targets are down, and none is up{?: {last_error}?}{?{behind}?}"
    fix: Mend the path, port, TLS settings or network policy that the error points to, or remove the target.
  just_down:
    fail: "{targets_down} of {targets} targets went down in the last 15 minutes{?: {last_error}?}"
    severity: info
    fix: See whether it is restarting, and scan again.
  some_down:
    fail: "{targets_down} of {targets} targets are down{?: {last_error}?}"
    severity: info
    fix: Mend or remove the targets that are down.
  not_scraped_yet: {unknown: its targets have not been scraped yet}
  disputed: {unknown: "it has targets now, but as git declares it, it would have none: {?{near_miss}?}{?{passed_over}?}"}
  doubtful: {unknown: "git cannot settle what it scrapes: {doubt}. Add --prometheus URL"}
  may_be_empty: {unknown: "it has no target on this server, which may be one shard of several"}
  elsewhere: {unknown: "nothing in git is certain to match {selector}; an operator may make it. Add --prometheus URL"}
*/
WITH behind AS (
    SELECT env, scrape AS subject, count(*) AS alerts FROM internal.unscraped_alerts GROUP BY ALL
)

SELECT
    env,
    subject,
    outcome,
    outcome AS fault,
    -- Charts ship monitors for parts that a cluster may well lack, such as a managed control plane.
    CASE WHEN is_blind AND path IS NULL AND alerts IS NULL AND outcome <> 'down' THEN 'info' END AS severity,
    CASE WHEN is_blind THEN cause END AS cause,
    counted(alerts, 'alert') AS dead_alerts,
    nullif(array_to_string(selected[:3], ', '), '') AS chosen,
    nullif(array_to_string(ports, ', '), '') AS wanted,
    nullif(array_to_string(missing_ports, ', '), '') AS missing,
    CASE WHEN len(offered_ports) = 0 THEN 'no named port' ELSE 'only ' || array_to_string(offered_ports, ', ') END AS offered,
    if(selector = '', 'its empty selector', selector) AS selector,
    near_miss, passed_over, doubt, targets, targets_up, targets_down, last_error,
    CASE WHEN url IS NOT NULL THEN 'curl -sG ' || shell_quote(url || '/api/v1/targets')
        || coalesce(' --data-urlencode ' || shell_quote('scrapePool=' || pool), '')
    END AS confirm,
    repo,
    path,
    coalesce(CASE WHEN outcome LIKE '%port%' THEN port_line WHEN outcome = 'selects_nothing' THEN selector_line END, line) AS line
FROM internal.scrapes
LEFT JOIN behind USING (env, subject)
-- A job that scrapes whatever is annotated for it is often empty.
WHERE outcome <> 'may_be_empty' OR subject NOT LIKE 'job %'
