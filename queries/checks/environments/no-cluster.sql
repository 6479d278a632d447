/*
title: A declared environment has no cluster
why: Changes to it are reviewed, merged and counted as tested, and run nowhere.
fix: Build its cluster, or delete all that declares it. The view `environment_declarations` lists each place.
severity: critical
outside_production: critical
needs: [cluster|aws]
*/
SELECT
    standing.env,
    standing.env AS subject,
    CASE presence WHEN 'present' THEN 'pass' WHEN 'absent' THEN 'fail' ELSE 'unknown' END AS verdict,
    CASE presence
        WHEN 'present' THEN 'present: ' || observed
        WHEN 'absent' THEN format(
            'confirmed absent: {}. Still declared by: {}', observed, coalesce(declared_by, 'trueup.toml')
        )
        ELSE 'could not look: ' || observed
    END AS message,
    declared_by AS declared,
    CASE WHEN presence <> 'unknown' THEN observed END AS observed,
    array_to_string(
        list_transform(
            regions,
            lambda region: concat('aws eks list-clusters --region ', region, ' --profile ' || shell_quote(profile))
        ),
        '; '
    ) AS confirm,
    presence, repo, path, line, source
FROM environment_standing AS standing
LEFT JOIN aws_accounts USING (source)
WHERE declarations > 0 OR list_contains(observed_by, 'aws')
