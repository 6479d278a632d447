a cluster is declared by its environment, or by its name in Terraform:
  given:
    declared_environments: [{env: prod, renderer: kustomize}, {env: staging, renderer: kustomize}]
    terraform_clusters: [{name: tools, path: tools/main.tf}]
    aws_resources:
      - &eks {source: a, env: prod, account: '1', region: r, service: eks, name: prod, owners: [prod], basis: name, doubtful: false}
      - {<<: *eks, name: experiment, basis: account}
      - {<<: *eks, name: tools, basis: account}
      - {<<: *eks, name: shop-staging, owners: [], basis: null, doubtful: true}
  expect: {1/r/prod: pass, 1/r/experiment: fail, 1/r/tools: pass, 1/r/shop-staging: unknown}

a listing that was denied may hide one:
  given:
    sources: [{source: a, kind: aws, env: prod}]
    unread: [{source: a, env: prod, path: eks in eu-west-1, reason: denied, gap: true}]
  expect: {unread/eks in eu-west-1: unknown}

what was not rendered may declare it:
  given:
    declared_environments: [{env: prod, renderer: kustomize}]
    unrendered: [{repo: shop, path: clusters}]
    aws_resources: [*eks, {<<: *eks, name: experiment, basis: account}]
  expect: {1/r/prod: pass, 1/r/experiment: unknown}
