-- Every run that was seen to end when it should not have, once, with the best evidence of its cause.
FROM history.container_exits
QUALIFY row_number() OVER (
    PARTITION BY env, namespace, pod, container, ended_at
    ORDER BY evidence = 'event' DESC, suspect NULLS FIRST, snapshot, while_starting
) = 1
