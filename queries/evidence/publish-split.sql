/*
title: Direct and outbox publish sites by service
needs: [code]
sample: sum(direct + outbox + unresolved)
unit: publish sites
at_least: {direct: unresolved, outbox: unresolved}
*/
SELECT
    subject AS service,
    -- No site among files that were not all read is not a zero.
    if(sites > 0, direct, NULL) AS direct,
    if(sites > 0, outbox, NULL) AS outbox,
    unresolved
FROM (SELECT *, direct + outbox + unresolved AS sites FROM service_publishing) AS services
WHERE sites + unread_files > 0
ORDER BY direct DESC, outbox DESC, service
