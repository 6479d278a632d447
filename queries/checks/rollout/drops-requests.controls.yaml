a declaration fails only where the drop is certain:
  given:
    deploy_settings:
      - &sound {side: declared, env: prod, namespace: shop, kind: Deployment, name: sound, container: app,
                strategy: maxUnavailable 0, stops_all: false, gated: true, has_pre_stop: true, pre_stop_sleep_s: 5, grace_s: 30}
      - {<<: *sound, name: recreated, strategy: strategy Recreate, stops_all: true}
      - {<<: *sound, name: ungated, gated: false}
      - {<<: *sound, name: oversleeps, pre_stop_sleep_s: 30}
      - {<<: *sound, name: no-hook, has_pre_stop: false, pre_stop_sleep_s: null}
      - {<<: *sound, name: own-hook, pre_stop_sleep_s: null}
      - {<<: *sound, name: autoscaled, stops_all: null}
      - {<<: *sound, name: unserved, gated: false}
      - {<<: *sound, name: unseen, gated: false}
    internal.selections:
      - &served {side: declared, env: prod, namespace: shop, kind: Deployment, name: recreated, is_selected: true, services: 3}
      - {<<: *served, name: ungated}
      - {<<: *served, name: oversleeps}
      - {<<: *served, name: unserved, is_selected: false}
      - {<<: *served, name: unseen, is_selected: false, services: 0}
  expect:
    shop/Deployment/sound: pass
    shop/Deployment/recreated: fail
    shop/Deployment/ungated: fail
    shop/Deployment/oversleeps: fail
    shop/Deployment/no-hook: unknown
    shop/Deployment/own-hook: unknown
    shop/Deployment/autoscaled: unknown
    shop/Deployment/unserved: pass
    shop/Deployment/unseen: unknown
  fault_keys: 
    shop/Deployment/recreated: [stops-all]
    shop/Deployment/ungated: [app no-readiness]
    shop/Deployment/oversleeps: [app no-drain]
an observation outranks the declaration, once there are enough rollouts:
  given:
    deploy_settings:
      - {<<: *sound, name: drops}
      - {<<: *sound, name: quiet, gated: false}
      - {<<: *sound, name: few}
      - {<<: *sound, name: mixed}
      - {<<: *sound, name: unanswered, stops_all: true}
    internal.selections: [{<<: *served, name: unanswered}]
    deploy_errors:
      - &seen {env: prod, namespace: shop, kind: Deployment, name: drops, rollouts: 3, raised: 3, chance: 0.001, errors: 90, expected: 3}
      - {<<: *seen, name: quiet, raised: 0, chance: 1, errors: 3}
      - {<<: *seen, name: few, rollouts: 2, raised: 0, chance: 1, errors: 3}
      - {<<: *seen, name: mixed, raised: 1, chance: 0.27}
      - {<<: *seen, name: unanswered, missing: the query failed}
      - {<<: *seen, name: mistyped, kind: null, missing: no such workload}
  expect:
    shop/Deployment/drops: fail
    shop/Deployment/quiet: pass
    shop/Deployment/few: unknown
    shop/Deployment/mixed: unknown
    shop/Deployment/unanswered: fail
    shop/mistyped: unknown
