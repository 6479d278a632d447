/*
title: A running pod has been unready for far longer than a boot takes
why: It serves nothing and holds up its rollout, and the kubelet may wait a long time or for ever.
fix: Read its logs and events, then delete the pod.
severity: warning
needs: [cluster]
params:
  min_wait_s: 120
  unmeasured_wait_s: 600
fault_keys: fault_keys
confirm: "kubectl{? --context {context}?} -n {namespace} describe pod {pod}"
phrases:
  unready: "{pod} has been unready for {unready_s} s"
  others: "{? ({wedged} of {pods} pods are wedged){several}?}"
  slowest: "{?its slowest boot took {slowest_s} s?}"
outcomes:
  within budget: {fail: "{unready}; the kubelet will wait up to {kubelet_waits_s} s more{?{others}?}", observed: "{?{slowest}?}"}
  restart due: {fail: "{unready}; its startup budget has run out, so a restart is due{?{others}?}", observed: "{?{slowest}?}"}
  alive: {fail: "{unready}; the kubelet will not restart it while its liveness probe passes{?{others}?}", observed: "{?{slowest}?}"}
  unwatched: {fail: "{unready}; with no liveness probe, the kubelet will never restart it{?{others}?}", observed: "{?{slowest}?}"}
  ready: {pass: "ready in {pods} of {pods} pods"}
  booting: {pass: "{unready}, which a boot may take"}
  not running: {unknown: "{pod} is not running ({reason}), so no probe is waiting for it"}
  no boot: {unknown: "{unready}, with no usable boot to compare; collect again"}
  undated: {unknown: "{pod} is unready, and its timestamps do not say since when"}
*/
SELECT
    env, subject,
    CASE
        WHEN verdict = 'fail' AND starting THEN if(kubelet_waits_s > 0, 'within budget', 'restart due')
        WHEN verdict = 'fail' THEN if(has_liveness, 'alive', 'unwatched')
        WHEN pod IS NULL THEN NULL
        WHEN verdict = 'pass' THEN if(ready, 'ready', 'booting')
        WHEN state IS DISTINCT FROM 'running' THEN 'not running'
        ELSE if(unready_s >= 0, 'no boot', 'undated')
    END AS outcome,
    if(pod IS NULL, 'no pod of it was seen; collect its pods too, while some run', NULL) AS message,
    if(wedged = pods, 'every-pod', NULL) AS fault_keys, wedged > 1 AS several,
    context, namespace, pod, reason, unready_s, patience_s, slowest_s, kubelet_waits_s, wedged, pods, source
FROM internal.unready_pods
UNION ALL BY NAME FROM cluster_gaps
