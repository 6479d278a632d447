/*
title: Rule is not loaded as declared
why: >-
  A rule in Git protects nothing until a server evaluates it. The operator skips a PrometheusRule that lacks
  a label its selector needs, and a failed reload keeps the old rules. Neither tells the rule's author.
fix: >-
  Check that the file is deployed, that `ruleSelector`, `ruleNamespaceSelector` or `rule_files` takes it in,
  and that `prometheus_config_last_reload_successful` is 1.
severity: warning
needs: [repo, prometheus]
message: "{explanation}"
passed: loaded as declared
unknown: "{explanation}"
confirm: curl -s {rules_url}
fault_keys: fault_keys
*/
SELECT
    env,
    subject,
    CASE
        WHEN rule.is_loaded AND len(differences) = 0 THEN 'pass'
        WHEN comparable AND (rule.is_loaded OR rules_listed) THEN 'fail'
        ELSE 'unknown'
    END AS verdict,
    CASE
        WHEN verdict = 'pass' THEN NULL
        WHEN NOT comparable THEN 'no equal rule is loaded, but this one holds a placeholder or is not PromQL'
        WHEN rule.is_loaded THEN 'the loaded rule differs in ' || array_to_string(differences, ', ')
        WHEN rules_listed THEN 'declared, but the server has not loaded it'
        ELSE 'the server did not list all its rules'
    END AS explanation,
    CASE WHEN rule.is_loaded THEN differences ELSE ['not-loaded'] END AS fault_keys,
    rule.declared,
    coalesce(rule.loaded, CASE WHEN rules_listed THEN 'not loaded' END) AS observed,
    CASE WHEN verdict = 'fail' THEN coalesce(
        reach.cause,
        CASE WHEN NOT rule.is_loaded THEN 'the server has not loaded rules of ' || rule.path END
    ) END AS cause,
    url || '/api/v1/rules' AS rules_url,
    rule.repo,
    rule.path,
    rule.line
FROM rule_states AS rule
JOIN rule_servers USING (env)
LEFT JOIN alert_reach AS reach USING (env, subject)
WHERE rule.is_declared AND NOT loads_no_rules

UNION ALL BY NAME

SELECT
    env,
    'loaded rules' AS subject,
    'unknown' AS verdict,
    'the server loads no rules at all (' || count(*) || ' declared): either nothing evaluates them, '
        || 'or a separate ruler does. If so, give its URL with --ruler' AS explanation,
    min(url) || '/api/v1/rules' AS rules_url
FROM rule_states
JOIN rule_servers USING (env)
WHERE is_declared AND loads_no_rules
GROUP BY env
