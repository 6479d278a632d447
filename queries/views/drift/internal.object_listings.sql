-- Where an object that is not in `internal.live_objects` does not exist. An older snapshot holds no fields of those that it listed.
SELECT env, kind, namespace
FROM coverage AS c
WHERE kind IN ('HorizontalPodAutoscaler', 'ScaledObject', 'Service', 'Ingress', 'PodDisruptionBudget', 'ConfigMap')
    AND (items = 0 OR EXISTS (FROM internal.object_fields AS f WHERE f.source = c.source AND f.workload_kind = c.kind))
