/*
title: An EKS cluster belongs to no declared environment
why: Nobody reviews, upgrades or rebuilds a cluster that no repository knows of.
fix: Declare it, name it in `cluster` in its environment's `aws` table, or delete it.
severity: warning
needs: [repo, aws]
confirm: aws eks describe-cluster --region {region} --name {name}
outcomes:
  unclaimed: {fail: "no environment of the scanned repositories claims it, and no Terraform names it"}
  owned: {pass: "it is the cluster of {owner}"}
  in terraform: {pass: "{terraform} names it"}
  namesake: {unknown: "its name suggests {namesake}; name it in `cluster` in the `aws` table of [env.{namesake}]"}
  doubtful: {unknown: "its environment is not clear; set `cluster` or `tags` in each `aws` table"}
  unparsed: {unknown: "{unparsed_path} may name it, but is not valid HCL"}
  unrendered: {unknown: "the repositories declare no environment, or were not all rendered"}
*/
SELECT
    env, concat_ws('/', account, region, name) AS subject,
    CASE
        WHEN owner IS NOT NULL THEN 'owned'
        WHEN terraform IS NOT NULL THEN 'in terraform'
        WHEN namesake IS NOT NULL THEN 'namesake'
        WHEN may_be_its_own THEN 'doubtful'
        WHEN unparsed_path IS NOT NULL THEN 'unparsed'
        ELSE if(all_declared, 'unclaimed', 'unrendered')
    END AS outcome,
    region, name, owner, terraform, namesake, unparsed_path, owners, basis, source
FROM internal.cluster_claims

UNION ALL BY NAME
SELECT env, 'unread/' || path AS subject, reason AS message, source
FROM unread
WHERE starts_with(path, 'eks in ') AND source IN (SELECT source FROM sources WHERE kind = 'aws')
