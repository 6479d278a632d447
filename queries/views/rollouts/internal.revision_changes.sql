-- What each revision changed, in words. Where no revision was listed, its pods show the image that changed.
WITH listed AS (
    FROM history.revisions
    -- A later listing may have lost the revision before it.
    QUALIFY row_number() OVER (
        PARTITION BY env, namespace, workload_kind, workload, template_hash, revision
        ORDER BY changes IS NULL, snapshot
    ) = 1
),

shown AS (
    SELECT env, namespace, workload_kind, workload, template_hash, min(created_at) AS created_at,
        string_agg(DISTINCT image, ', ' ORDER BY image) AS images
    FROM history.pods
    JOIN (SELECT DISTINCT env, pod_uid, image FROM history.pod_containers WHERE role = 'main') USING (env, pod_uid)
    WHERE template_hash IS NOT NULL
    GROUP BY ALL
),

compared AS (
    SELECT *, lag(images) OVER (PARTITION BY env, namespace, workload_kind, workload ORDER BY created_at) AS earlier
    FROM shown
)

SELECT
    env, namespace, workload_kind, workload, template_hash, revision, reused_after, written_at, images,
    l.template_hash IS NOT NULL AS listed, coalesce(l.created_at, c.created_at) AS created_at,
    coalesce(
        nullif(array_to_string(changes[:4], '; '), '') || if(len(changes) > 4, format('; and {} more', len(changes) - 4), ''),
        if(earlier <> images, format('image: {} to {}', earlier, images), NULL)
    ) AS changed
FROM listed AS l
FULL JOIN compared AS c USING (env, namespace, workload_kind, workload, template_hash)
