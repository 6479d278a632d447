/*
title: How far each alert is proven
needs: [prometheus]
sample: count(*)
unit: alerts
*/
SELECT
    env,
    subject AS alert,
    CASE declared WHEN true THEN 'yes' WHEN false THEN 'no' ELSE 'unknown' END AS declared,
    CASE
        WHEN loaded THEN 'yes'
        WHEN loaded IS NULL THEN 'unknown'
        WHEN len(differences) > 0 THEN 'differs'
        ELSE 'no'
    END AS loaded,
    CASE series_exist WHEN true THEN 'yes' WHEN false THEN 'no' ELSE 'unknown' END AS series_exist,
    CASE scraped WHEN true THEN 'yes' WHEN false THEN 'no' ELSE 'unknown' END AS scraped,
    CASE can_be_true WHEN true THEN 'yes' WHEN false THEN 'no' ELSE 'unknown' END AS can_be_true,
    CASE lasts WHEN true THEN 'yes' WHEN false THEN 'no' ELSE 'unknown' END AS lasts,
    CASE reaches WHEN true THEN 'yes' WHEN false THEN 'no' ELSE 'unknown' END AS reaches_a_person,
    CASE
        WHEN services_export IS NULL THEN 'unknown'
        ELSE services_exporting || ' of ' || services_expected
    END AS services_exporting,
    CASE
        WHEN has_fired THEN 'yes'
        WHEN NOT has_fired THEN 'not in ' || searched
        ELSE 'unknown'
    END || CASE WHEN tested_at IS NULL THEN '' ELSE '; has a test' END AS fired
FROM alert_ladder
ORDER BY env, alert_ladder.series_exist, alert
