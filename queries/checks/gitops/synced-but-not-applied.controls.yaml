fires on a difference at the synced revision:
  given:
    applied_apps: [&app {env: prod, app: api, subject: api, claim: Synced, runs_in: prod, missing: [], resources: 3}]
    applied_workloads:
      - &differs {env: prod, app: api, kind: Deployment, name: api, state: differs, detail: "9 in git, 200 live",
                  fault_keys: [app args, replicas]}
  expect: {api: fail}
  fault_keys: {api: [Deployment/api app args, Deployment/api replicas]}
quiet when the workload is as declared:
  given:
    applied_apps: [*app]
    applied_workloads: [{<<: *differs, state: same}]
  expect: {api: pass}
fires on a missing resource, with no repository:
  given:
    applied_apps: [{<<: *app, claim: Succeeded, missing: [Certificate/api], unread: git was not read}]
  expect: {api: fail}
unknown where the commit was not read:
  given:
    applied_apps: [{<<: *app, unread: Run git fetch}]
  expect: {api: unknown}
unknown for another cluster:
  given:
    applied_apps: [{<<: *app, runs_in: null, destination: edge}]
  expect: {api: unknown}
a selective sync claims nothing of the rest:
  given:
    applied_apps: [{<<: *app, claim: Succeeded, only: [Deployment/worker]}]
    applied_workloads: [*differs, {<<: *differs, name: worker, state: same}]
  expect: {api: pass}
