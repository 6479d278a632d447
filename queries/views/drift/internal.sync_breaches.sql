-- Each Application whose way of syncing is stated twice, and where the two disagree.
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
    env, subject_of(namespace, 'Application', name, NULL) AS subject, namespace, name, wrong, doubt, live_unseen, live,
    j.declared AS in_git, coalesce(live, j.declared) AS observed,
    concat_ws('; ', if(manual_claim_line NOTNULL, 'comment: manual', NULL), 'policy: ' || policy, 'git: ' || j.declared) AS declared,
    coalesce('ApplicationSet ' || application_set, 'Application ' || name) AS holder,
    repo, path, if(belies_comment, manual_claim_line, line) AS line, fault_keys, application_set
FROM judged AS j
