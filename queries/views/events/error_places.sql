-- Each handler and each publish site that may not lose its event, under a subject that survives moved lines.
WITH places AS (
    SELECT
        'handler' AS kind, source, repo, service, path, line, function, posture, empty, counts, caught, stake, guarded, excuse,
        NULL AS fate, NULL AS stop_path, NULL AS stop_line, NULL AS stop_function, NULL AS how, NULL AS is_telemetry
    FROM catches
    UNION ALL
    SELECT
        'publish', source, repo, service, path, line, function, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
        fate, stop_path, stop_line, stop_function, how, is_telemetry
    FROM publish_errors AS errors
    WHERE NOT EXISTS (
        FROM publish_sites AS sites
        WHERE sites.kind = 'ephemeral'
            AND (sites.repo, sites.path, sites.line) = (errors.repo, errors.path, errors.line)
    )
),

named AS (
    SELECT
        places.*,
        coalesce(services.subject, places.service) AS service_name,
        service_name || '/'
            || CASE
                WHEN starts_with(places.path, services.folder || '/') THEN places.path[length(services.folder) + 2:]
                ELSE places.path
            END
            || coalesce('#' || places.function, '') AS place
    FROM places
    LEFT JOIN service_publishing AS services USING (repo, service)
)

SELECT
    * EXCLUDE (place),
    place || coalesce('~' || nullif(row_number() OVER (PARTITION BY kind, place ORDER BY line), 1), '') AS subject,
    concat_ws(' ', stop_function, how) || ' (' || stop_path || ':' || stop_line || ')' AS stop
FROM named
