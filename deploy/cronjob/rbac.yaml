apiVersion: v1
kind: ServiceAccount
metadata:
  name: trueup
  # EDIT, unless EKS Pod Identity gives it the role that has iam/push.json:
  # annotations:
  #   eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/trueup
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trueup
rules:
  - apiGroups: [""]
    resources: [configmaps, events, nodes, persistentvolumeclaims, pods, services]
    verbs: [list]
  - apiGroups: [apps]
    resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [list]
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs]
    verbs: [list]
  # Also without Argo: a 403 cannot tell "not installed" from "not allowed".
  - apiGroups: [argoproj.io]
    resources: [applications, rollouts]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trueup
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trueup
subjects:
  - kind: ServiceAccount
    name: trueup
