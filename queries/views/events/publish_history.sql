-- Each service's publish sites at every commit that any snapshot sampled. A commit's newest reading wins.
SELECT *
FROM history.publish_history
QUALIFY snapshot = max(snapshot) OVER (PARTITION BY repo, commit)
