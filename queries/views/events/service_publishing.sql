-- Each service's publish sites by kind, with the first site that is not durable. Relays are not sites.
SELECT
    services.repo,
    services.service,
    services.source,
    services.path AS folder,
    -- Two repositories may each have a service of one name.
    CASE
        WHEN count(*) OVER (PARTITION BY services.service) > 1 THEN services.repo || '/' || services.service
        ELSE services.service
    END AS subject,
    count(*) FILTER (sites.kind = 'direct') AS direct,
    count(*) FILTER (sites.kind = 'outbox') AS outbox,
    count(*) FILTER (sites.kind = 'ephemeral') AS ephemeral,
    count(*) FILTER (sites.kind = 'unresolved') AS unresolved,
    services.unread_files,
    first(
        struct_pack(path := sites.path, line := sites.line, via := sites.via)
        ORDER BY sites.kind, sites.path, sites.line
    ) FILTER (sites.kind IN ('direct', 'unresolved')) AS first_site
FROM code_services AS services
LEFT JOIN publish_sites AS sites ON sites.repo = services.repo AND sites.service = services.service
GROUP BY services.repo, services.service, services.source, services.path, services.unread_files
