-- Macros for checks, views and `trueup sql`.

CREATE MACRO shell_quote(text) AS CASE
    WHEN regexp_full_match(text, '[A-Za-z0-9_@%+=:,./-]+') THEN text
    ELSE '''' || replace(text, '''', '''"''"''') || ''''
END;

CREATE MACRO subject_of(namespace, kind, name, container) AS concat_ws('/', namespace, kind, name, container);

-- Rounded down to one unit: 45s, 5m, 47h, 12d.
CREATE MACRO brief_duration(seconds) AS CASE
    WHEN seconds >= 72 * 3600 THEN floor(seconds / 86400)::BIGINT || 'd'
    WHEN seconds >= 3600 THEN floor(seconds / 3600)::BIGINT || 'h'
    WHEN seconds >= 60 THEN floor(seconds / 60)::BIGINT || 'm'
    WHEN seconds IS NOT NULL THEN floor(greatest(seconds, 0))::BIGINT || 's'
END;

-- For a subject of the form sqs/region/name.
CREATE MACRO sqs_attribute_command(subject, attribute) AS format(
    'aws sqs get-queue-attributes --region {0} --attribute-names {2} --queue-url '
    || '"$(aws sqs get-queue-url --region {0} --queue-name {1} --output text)"',
    shell_quote(split_part(subject, '/', 2)), shell_quote(split_part(subject, '/', 3)), attribute
);

-- The kubelet decides to kill a start between these two times.
CREATE MACRO earliest_kill(delay_s, period_s, threshold) AS delay_s + (threshold - 1) * period_s;
CREATE MACRO latest_kill(delay_s, period_s, timeout_s, threshold)
    AS delay_s + period_s + (threshold - 1) * greatest(period_s, timeout_s) + timeout_s;
-- The round figure between them that people quote.
CREATE MACRO budget(delay_s, period_s, timeout_s, threshold) AS delay_s + threshold * greatest(period_s, timeout_s);

CREATE MACRO counted(number, noun) AS number || ' ' || noun || CASE WHEN number = 1 THEN '' WHEN noun LIKE '%ch' THEN 'es' ELSE 's' END;

-- Shared by every finding about the reading of one line.
CREATE MACRO constant_cause(title, repo, path, line) AS 'the ' || title || ' at ' || repo || ':' || path || ':' || line;
