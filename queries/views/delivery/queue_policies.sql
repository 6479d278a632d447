-- Redrive policies, with the command that shows each.
SELECT
    *,
    CASE side
        WHEN 'live' THEN sqs_attribute_command(subject, 'RedrivePolicy')
        ELSE 'git grep -n -E ''redrive_policy|dead_letter|create_dlq'' -- '
            || shell_quote(regexp_replace(path, '[^/]*$', '*.tf'))
    END AS confirm
FROM redrive_policies
