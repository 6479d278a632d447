an hour for a boot of 45 s fails, and three minutes pass:
  given:
    startup_budgets:
      - &budget
        env: prod
        subject: hour
        source: prod
        type: startup
        initial_delay_s: 30
        period_s: 10
        failure_threshold: 360
        budget_s: 3630
      - {<<: *budget, subject: resized, budget_s: 181, initial_delay_s: 1, failure_threshold: 18}
    boot_summaries:
      - {env: prod, subject: hour, boots: 36, batches: 12, slowest_s: 45, warm_s: 135, needed_s: 405}
      - {env: prod, subject: resized, boots: 36, batches: 12, slowest_s: 45, warm_s: 135, needed_s: 405}
  expect: {hour: fail, resized: pass}
  fault_size: {hour: 3630}

three times the needed budget fails:
  given:
    startup_budgets:
      - {<<: *budget, subject: few, budget_s: 1199}
      - {<<: *budget, subject: some, budget_s: 900}
      - {<<: *budget, subject: nearly-many, budget_s: 899}
      - {<<: *budget, subject: many, budget_s: 600}
    boot_summaries:
      - {env: prod, subject: few, boots: 60, batches: 9, slowest_s: 100, warm_s: 400, needed_s: 400}
      - {env: prod, subject: some, boots: 60, batches: 10, slowest_s: 100, warm_s: 300, needed_s: 300}
      - {env: prod, subject: nearly-many, boots: 60, batches: 58, slowest_s: 100, warm_s: 300, needed_s: 300}
      - {env: prod, subject: many, boots: 60, batches: 59, slowest_s: 100, warm_s: 200, needed_s: 200}
  expect: {few: pass, some: fail, nearly-many: pass, many: fail}

thin evidence settles only the extremes:
  given:
    startup_budgets:
      - {<<: *budget, subject: tenfold, budget_s: 4000}
      - {<<: *budget, subject: high, budget_s: 3999}
      - {<<: *budget, subject: low, budget_s: 600}
      - {<<: *budget, subject: modest, budget_s: 599}
    boot_summaries:
      - {env: prod, subject: tenfold, boots: 8, batches: 4, slowest_s: 100, warm_s: 400, needed_s: 400}
      - {env: prod, subject: high, boots: 8, batches: 4, slowest_s: 100, warm_s: 400, needed_s: 400}
      - {env: prod, subject: low, boots: 8, batches: 4, slowest_s: 100, warm_s: 400, needed_s: 400}
      - {env: prod, subject: modest, boots: 8, batches: 4, slowest_s: 100, warm_s: 400, needed_s: 400}
  expect: {tenfold: fail, high: unknown, low: unknown, modest: pass}

a quick boot still gets a minute:
  given:
    startup_budgets:
      - {<<: *budget, subject: api, budget_s: 179}
    boot_summaries:
      - {env: prod, subject: api, boots: 9, batches: 9, slowest_s: 2, warm_s: 60, needed_s: 60}
  expect: {api: pass}

five starts within ten minutes are one batch:
  given:
    startup_budgets:
      - {<<: *budget, subject: api, budget_s: 600}
    boots:
      - {env: prod, workload: api, started_at: '2026-06-01 09:00:00', seconds: 33}
      - {env: prod, workload: api, started_at: '2026-06-01 09:02:00', seconds: 33}
      - {env: prod, workload: api, started_at: '2026-06-01 09:04:00', seconds: 33}
      - {env: prod, workload: api, started_at: '2026-06-01 09:07:00', seconds: 33}
      - {env: prod, workload: api, started_at: '2026-06-01 09:10:00', seconds: 33}
  expect: {api: unknown}

five starts spread over a day are five batches:
  given:
    startup_budgets:
      - {<<: *budget, subject: api, budget_s: 792}
    boots:
      - {env: prod, workload: api, started_at: '2026-06-01 09:00:00', seconds: 33}
      - {env: prod, workload: api, started_at: '2026-06-01 09:11:00', seconds: 33}
      - {env: prod, workload: api, started_at: '2026-06-01 12:00:00', seconds: 33}
      - {env: prod, workload: api, started_at: '2026-06-01 15:00:00', seconds: 33}
      - {env: prod, workload: api, started_at: '2026-06-01 18:00:00', seconds: 33}
  expect: {api: fail}

a killed slow boot blocks a reduction:
  given:
    startup_budgets:
      - {<<: *budget, subject: slow, budget_s: 3630}
      - {<<: *budget, subject: quick, budget_s: 3630}
    boot_summaries:
      - {env: prod, subject: slow, boots: 9, batches: 9, slowest_s: 45, warm_s: 180, needed_s: 180, killed_s: 320,
         kill_blocks_reduction: true}
      - {env: prod, subject: quick, boots: 9, batches: 9, slowest_s: 45, warm_s: 180, needed_s: 180, killed_s: 20}
  expect: {slow: unknown, quick: fail}

without boots of its own environment nothing passes:
  given:
    startup_budgets:
      - {<<: *budget, subject: api, budget_s: 30}
    boot_summaries:
      - {env: staging, subject: api, boots: 9, batches: 9, slowest_s: 5, warm_s: 60, needed_s: 60}
  expect: {api: unknown}

earlier boots do not stand in for pods that are denied now:
  given:
    startup_budgets:
      - {<<: *budget, subject: api, budget_s: 181}
    boot_summaries:
      - {env: prod, subject: api, boots: 9, batches: 9, slowest_s: 45, warm_s: 180, needed_s: 180}
    sources: [{source: prod, kind: cluster, env: prod, status: partial}]
    unread: [{source: prod, env: prod, path: pods, reason: denied, gap: true}]
  expect: {api: unknown, unread/pods: unknown}

a declared floor is respected:
  given:
    startup_budgets:
      - {<<: *budget, subject: migrates, budget_s: 3630}
      - {<<: *budget, subject: modest, budget_s: 3630}
    boot_summaries:
      - {env: prod, subject: migrates, boots: 9, batches: 9, slowest_s: 45, warm_s: 1800, needed_s: 1800}
      - {env: prod, subject: modest, boots: 9, batches: 9, slowest_s: 45, warm_s: 300, needed_s: 300}
    startup_floors:
      - {env: prod, subject: migrates, floor_s: 1800}
      - {env: prod, subject: modest, floor_s: 300}
  expect: {migrates: pass, modest: fail}

a budget that a cold start would half use is left alone:
  given:
    startup_budgets: [{<<: *budget, subject: at, budget_s: 1080}, {<<: *budget, subject: below, budget_s: 1079}]
    boot_summaries:
      - {env: prod, subject: at, boots: 9, batches: 9, slowest_s: 45, warm_s: 180, needed_s: 540}
      - {env: prod, subject: below, boots: 9, batches: 9, slowest_s: 45, warm_s: 180, needed_s: 540}
  expect: {at: fail, below: pass}

one upper bound does not show that a budget is needed:
  given:
    startup_budgets: [{<<: *budget, subject: loose, budget_s: 900}, {<<: *budget, subject: exact, budget_s: 900}]
    boot_summaries:
      - {env: prod, subject: loose, boots: 3, batches: 1, slowest_s: 160, warm_s: 640, needed_s: 1920}
      - {env: prod, subject: exact, boots: 3, batches: 1, slowest_s: 160, at_least_s: 155, warm_s: 640, needed_s: 1920}
  expect: {loose: unknown, exact: pass}
