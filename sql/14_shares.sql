-- How much of a word each sense has in each group. docs/statistics.md explains the intervals.

-- A row for each word, group and sense or, with `clusters`, cluster. The interval is Wilson's, for the effective sample
-- size (Korn and Graubard 1998). A rare sense hides how much documents differ, so the variance is at least what the
-- intraclass correlation of all the word's senses and groups implies.
-- source: rows of compared_uses
CREATE OR REPLACE MACRO shares_by_group(source, of_dataset, labels, clusters := false) AS TABLE
    WITH sensed_uses AS MATERIALIZED (
        SELECT lemma, pos, "group", document, use_id, weight, sense, definition, probability
        FROM query_table(source) JOIN (
            FROM sense_probabilities(of_dataset, labels, with_none := true) WHERE NOT clusters
            UNION ALL
            SELECT use_id, 'cluster ' || cluster, NULL, 1 FROM ctxsim_clustered_uses WHERE dataset = of_dataset AND clusters
        ) USING (use_id)
        WHERE NOT is_copy
    ), word_senses AS MATERIALIZED (
        SELECT lemma, pos, sense, min(definition) AS definition FROM sensed_uses GROUP BY lemma, pos, sense
    ), document_sizes AS MATERIALIZED (
        SELECT lemma, pos, "group", document, count(*) AS uses, sum(weight) AS size, sum(weight ^ 2) AS weight_squares,
            size / sum(size) OVER (PARTITION BY lemma, pos, "group") AS leverage
        FROM (SELECT DISTINCT lemma, pos, "group", document, use_id, weight FROM sensed_uses) GROUP BY lemma, pos, "group", document
    ), document_shares AS (
        SELECT *, coalesce(amount, 0) / size AS document_share,
            sum(leverage * document_share) OVER (PARTITION BY lemma, pos, "group", sense) AS share
        FROM document_sizes JOIN word_senses USING (lemma, pos)
        LEFT JOIN (SELECT lemma, pos, "group", document, sense, sum(weight * probability) AS amount FROM sensed_uses GROUP BY ALL)
            USING (lemma, pos, "group", document, sense)
    ), share_variances AS (
        -- Times `spread`, `apart` is the share's variance if all uses were independent, and `together` if each document
        -- had one sense throughout.
        SELECT lemma, pos, "group", sense, least(any_value(share), 1) AS mean, sum(uses)::BIGINT AS n, count(*) AS documents,
            mean * (1 - mean) AS spread, sum((leverage * (document_share - share)) ^ 2 / greatest(1 - leverage, 1e-9) ^ 2) AS variance,
            sum(weight_squares) / sum(size) ^ 2 AS apart, sum(leverage ^ 2) AS together
        FROM document_shares GROUP BY lemma, pos, "group", sense
    ), share_correlations AS (
        -- `correlation` is the intraclass correlation. Where there is little `evidence`, it is shrunk towards 1.
        SELECT *, sum(spread / together) FILTER (documents > 1) OVER word AS evidence,
            sum(variance - spread * apart) FILTER (documents > 1) OVER word
                / nullif(sum(spread * (together - apart)) FILTER (documents > 1) OVER word, 0) AS estimate,
            (evidence * least(greatest(estimate, 0), 1) + 0.2) / (evidence + 0.2) AS correlation
        FROM share_variances WINDOW word AS (PARTITION BY lemma, pos)
    ), effective_sizes AS (
        SELECT *, greatest(variance / nullif(spread, 0), apart + (together - apart) * correlation) AS relative_variance,
            CASE WHEN documents > 2 THEN (1.959964 / t_975(greatest(1 / together - 1, 2))) ^ 2 / least(relative_variance, together)
                END AS effective_size
        FROM share_correlations
    )
    SELECT lemma, nullif(pos, '') AS pos, "group", sense, mean AS share, within_0_and_1(wilson_bound(mean, effective_size, -1)) AS ci_low,
        within_0_and_1(wilson_bound(mean, effective_size, 1)) AS ci_high, n, documents, definition,
        CASE WHEN labels OR clusters THEN (SELECT model FROM ctxsim_cluster_models WHERE dataset = of_dataset)
            ELSE (SELECT model FROM ctxsim_sense_taggers WHERE dataset = of_dataset) END AS model
    FROM effective_sizes JOIN word_senses USING (lemma, pos, sense);

CREATE OR REPLACE MACRO sense_shares(
    of_dataset, by_column, period := NULL, splits := NULL, of_groups := NULL, of_words := NULL, documents := NULL, labels := false,
    clusters := false
) AS TABLE
    WITH shared_cells AS MATERIALIZED (FROM column_groups(of_dataset, by_column::VARCHAR, period := period, splits := splits)),
    shared_metadata AS MATERIALIZED (FROM grouped_metadata('shared_cells', of_dataset, by_column, of_groups)),
    shared_documents AS MATERIALIZED (FROM with_documents('shared_metadata', of_dataset, documents)),
    shared_words AS MATERIALIZED (FROM word_uses(of_dataset, of_words)),
    shared_wordings AS MATERIALIZED (FROM wordings('shared_words', of_dataset)),
    shared_uses AS MATERIALIZED (FROM compared_uses('shared_words', 'shared_documents', 'shared_wordings')),
    placed_shares AS (
        SELECT *, (SELECT any_value(documents_column) FROM shared_documents) AS documents_column
        FROM shares_by_group('shared_uses', of_dataset, labels, clusters := clusters)
        LEFT JOIN (SELECT DISTINCT "group", position FROM shared_cells) USING ("group")
    )
    SELECT * EXCLUDE (position)
    FROM computed_once('shared_cells, shared_metadata, shared_documents, shared_words, shared_wordings, shared_uses', 'placed_shares')
    ORDER BY lemma, pos, sense, position;
