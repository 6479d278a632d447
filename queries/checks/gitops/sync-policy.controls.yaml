fires when a comment promises manual sync:
  given:
    argo_apps:
      - {side: declared, env: prod, name: api, automated: true, manual_claim_line: 1}
      - {side: declared, env: prod, name: web, automated: false, manual_claim_line: 1}
  expect: {Application/api: fail, Application/web: pass}
  fault_keys: {Application/api: [git mode]}
holds both sides to the last policy that matches:
  given:
    config.sync:
      - {position: 1, env: prod, apps: "*", automated: false}
      - {position: 2, env: prod, apps: "tool-*", automated: true, prune: false}
    argo_apps:
      - {side: declared, env: prod, name: api, automated: true}
      - {side: live, env: prod, name: web, automated: true}
      - {side: live, env: prod, name: tool-a, automated: true, prune: false}
      - {side: live, env: prod, name: tool-b, automated: true, prune: true}
      - {side: live, env: test, name: unruled, automated: true}
  expect: {Application/api: fail, Application/web: fail, Application/tool-a: pass, Application/tool-b: fail}
fires when automation was switched off by hand:
  given:
    argo_apps:
      - {side: declared, env: prod, name: api, automated: true}
      - {side: live, env: prod, namespace: argocd, name: api, automated: false}
      - {side: declared, env: prod, name: web, automated: true}
      - {side: live, env: prod, namespace: argocd, name: web, automated: true}
  expect: {argocd/Application/api: fail, argocd/Application/web: pass}
judges a hub's Applications by the environment they deploy to:
  given:
    config.sync: [{position: 1, env: prod, apps: "*", automated: false}]
    argo_apps:
      - {side: declared, env: test, name: api, automated: true, destination: test, source_paths: [api/test]}
      - {side: live, env: prod, name: api, automated: true, destination: test, source_paths: [api/test]}
      - {side: live, env: prod, name: web, automated: true, destination: elsewhere}
  expect: {Application/api: pass, Application/web: unknown}
does not pass what it has not seen:
  given:
    config.sync: [{position: 1, env: "*", apps: "*", automated: false}]
    environment_matches: [{env: prod, declared_env: prod, rank: 1}]
    argo_apps: [{side: declared, env: prod, name: api, automated: false}]
    unread: [{path: fleet.yaml, reason: "ApplicationSet fleet not expanded: the clusters generator"}]
  expect: {Application/api: unknown, unread/fleet.yaml: unknown}
