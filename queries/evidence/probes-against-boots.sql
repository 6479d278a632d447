/*
title: Startup budgets against measured boots
needs: [cluster]
sample: sum(boots)
unit: boots
*/
SELECT
    env,
    subject AS container,
    type AS probe,
    initial_delay_s AS delay_s,
    period_s,
    failure_threshold AS threshold,
    budget_s,
    round(median_s, 1) AS median_s,
    -- A start that is killed takes the whole budget, however quick the survivors were.
    if(kills, greatest(slowest_s, budget_s), slowest_s) AS slowest_s,
    boots,
    needed_s
FROM budget_evidence
ORDER BY env, budget_s DESC, subject
