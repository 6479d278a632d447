/*
title: An Application does not sync the way it is said to
why: People who believe that a release waits for approval merge changes that go straight out, and the reverse.
fix: Change `syncPolicy.automated`, or correct the comment or the `[[sync]]` entry. An ApplicationSet undoes edits to its Applications, so change its template.
severity: warning
needs: [repo|cluster]
fault_keys: fault_keys
*/
WITH sides AS (
    SELECT env, namespace, name, side, mode, CASE
        WHEN split_part(mode, ',', 1) <> policy THEN policy || ' sync'
        WHEN mode <> 'manual' AND contains(mode, 'prune') <> policy_prune THEN 'prune = ' || policy_prune
        WHEN mode <> 'manual' AND contains(mode, 'selfHeal') <> policy_self_heal THEN 'selfHeal = ' || policy_self_heal
    END AS asked
    FROM sync_policies, LATERAL (VALUES ('in git', declared), ('live', live)) AS one (side, mode)
),

breaches AS (
    SELECT env, namespace, name, min(asked) AS asked, string_agg(mode || ' ' || side, ' and ' ORDER BY side) AS found
    FROM sides
    WHERE asked IS NOT NULL
    GROUP BY env, namespace, name
),

-- A side's setting has one key, whether a comment, the policy or git says otherwise, so mending git first adds none.
astray AS (
    SELECT env, namespace, name, list(side || ' ' || setting) AS fault_keys
    FROM sync_policies,
        LATERAL (VALUES ('git', declared), ('live', live)) AS one (side, mode),
        LATERAL (VALUES
            ('mode', split_part(mode, ',', 1) <> policy OR (manual_claim_line IS NOT NULL AND mode <> 'manual')
                OR (mode = 'manual') <> (declared = 'manual')),
            ('prune', mode <> 'manual' AND (contains(mode, 'prune') <> policy_prune
                OR (declared <> 'manual' AND contains(mode, 'prune') <> contains(declared, 'prune')))),
            ('selfHeal', mode <> 'manual' AND (contains(mode, 'selfHeal') <> policy_self_heal
                OR (declared <> 'manual' AND contains(mode, 'selfHeal') <> contains(declared, 'selfHeal'))))
        ) AS two (setting, is_wrong)
    WHERE is_wrong
    GROUP BY env, namespace, name
),

judged AS (
    SELECT
        s.*,
        a.fault_keys,
        s.manual_claim_line IS NOT NULL AND s.declared <> 'manual' AS belies_comment,
        CASE WHEN s.doubt IS NULL THEN nullif(concat_ws(
            '; ',
            CASE WHEN belies_comment THEN 'a comment says that it syncs manually, but it is automated' END,
            'policy asks for ' || b.asked || ', but it is ' || b.found,
            CASE WHEN s.declared <> s.live THEN 'it is ' || s.declared || ' in git, but ' || s.live || ' live' END
        ), '') END AS wrong,
        -- A cluster was asked about, so git alone does not answer.
        s.live IS NULL AND EXISTS (
            FROM environment_matches AS m WHERE m.declared_env IS NOT DISTINCT FROM s.env
        ) AS live_unseen
    FROM sync_policies AS s
    LEFT JOIN breaches AS b
        ON b.name = s.name AND b.env IS NOT DISTINCT FROM s.env AND b.namespace IS NOT DISTINCT FROM s.namespace
    LEFT JOIN astray AS a
        ON a.name = s.name AND a.env IS NOT DISTINCT FROM s.env AND a.namespace IS NOT DISTINCT FROM s.namespace
    WHERE s.policy IS NOT NULL OR s.manual_claim_line IS NOT NULL OR (s.declared IS NOT NULL AND s.live IS NOT NULL)
)

SELECT
    env,
    subject_of(namespace, 'Application', name, NULL) AS subject,
    CASE WHEN wrong IS NOT NULL THEN 'fail' WHEN doubt IS NULL AND NOT live_unseen THEN 'pass' ELSE 'unknown' END AS verdict,
    coalesce(wrong, 'cannot be judged: ' || doubt, CASE
        WHEN live_unseen THEN declared || ' in git, as it should be, but the live Application was not seen. Include Applications in the dump or the scan'
        WHEN live IS NULL THEN declared || ' in git, as it should be'
        WHEN declared IS NULL THEN live || ' live, as it should be'
        ELSE live || ' in git and live'
    END) AS message,
    concat_ws(
        '; ', CASE WHEN manual_claim_line IS NOT NULL THEN 'comment: manual' END, 'policy: ' || policy, 'git: ' || declared
    ) AS declared,
    coalesce(live, judged.declared) AS observed,
    coalesce('ApplicationSet ' || application_set, 'Application ' || name) || ': ' || wrong AS cause,
    'kubectl ' || coalesce('-n ' || shell_quote(namespace) || ' ', '') || 'get '
        || shell_quote('applications.argoproj.io/' || name) || ' -o jsonpath=''{.spec.syncPolicy}''' AS confirm,
    repo,
    path,
    CASE WHEN belies_comment THEN manual_claim_line ELSE line END AS line,
    fault_keys,
    application_set
FROM judged

UNION ALL BY NAME

SELECT env, 'unread/' || path AS subject, 'unknown' AS verdict, min(reason) AS message, min(repo) AS repo, path
FROM unread
WHERE (reason LIKE 'ApplicationSet %' OR (gap AND path ILIKE '%application%' AND repo IS NULL)) AND EXISTS (FROM config.sync)
GROUP BY env, path
