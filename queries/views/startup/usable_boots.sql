-- The boots that measure something, with the `subject` of their container. Each reading is an upper bound.
SELECT subject_of(namespace, workload_kind, workload, container) AS subject, * EXCLUDE (excluded, completed)
FROM boots
WHERE excluded IS NULL
