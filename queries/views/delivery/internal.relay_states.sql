-- For each outbox table, what its rows or its replication slots say of the relay.
-- It takes the parameters of `delivery/relay-stalled`.
WITH seen AS (
    SELECT
        *,
        slots > 0 AND active_slots = slots AND slot_lag_bytes <= $max_slot_lag_mb * 2 ** 20 AS log_is_read,
        CASE
            WHEN problem IS NOT NULL OR doubt IS NOT NULL THEN 'unmeasured'
            -- A slot's lag is the whole database's, and may be another reader's.
            WHEN style = 'log' THEN CASE
                WHEN slots > 0 AND active_slots = 0
                    AND coalesce(slot_idle_s > $max_wait_s, slot_lag_bytes > $max_slot_lag_mb * 2 ** 20) THEN 'unread log'
                WHEN log_is_read THEN 'read log'
                ELSE 'unclear log'
            END
            WHEN oldest_pending_s > $max_wait_s THEN 'late'
            -- Rows that are deleted as they are written say nothing of a relay that reads the log.
            WHEN slots IS NOT NULL AND log_is_read IS NOT TRUE THEN 'perhaps log'
            WHEN sample IS NOT NULL THEN 'sampled'
            -- A relay that gives up on everything leaves no backlog.
            WHEN style = 'marked' AND newest_exhausted_s < coalesce(newest_published_s, 'infinity'::DOUBLE)
                OR newest_exhausted_s <= $max_wait_s AND style <> 'marked' THEN 'gave up'
            WHEN NOT (published > 0 OR coalesce(deleted_rows, 0) > 0) THEN 'unused'
            WHEN backlog = 0 OR oldest_pending_s <= $max_wait_s THEN 'prompt'
        END AS state
    FROM outbox_tables
)

FROM seen
