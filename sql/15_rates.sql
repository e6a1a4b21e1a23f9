-- How often each sense, label or cluster occurs in each group: as a count, and for each million words of a corpus.
-- A word here is a token without punctuation. A table of uses has no rates.

-- Each document with its group, and its `unit` of evidence. The copies in a group share one document's tokens.
-- documents: rows of ctxsim_documents; cells: the column's column_groups
CREATE OR REPLACE MACRO grouped_documents(documents, cells, by_column, documents_column) AS TABLE
    SELECT coalesce("group", 'all') AS "group", metadata_id, tokens / count(*) OVER (PARTITION BY "group", tokens, digest) AS tokens,
        coalesce(known_cell(plain_cell(extra[documents_column])), 'document ' || document_id) AS unit
    FROM query_table(documents) JOIN query_table(cells) ON coalesce(cell, '') = coalesce(extra[by_column::VARCHAR], '');

-- The `tokens` of each word's groups, and the factors that give the 95% interval of the word's frequency there. It is a
-- score interval, for the Poisson count that would vary as much as the word's rate does among the units.
-- source: rows of compared_uses; documents: rows of grouped_documents
CREATE OR REPLACE MACRO word_frequencies(source, documents) AS TABLE
    WITH unit_sizes AS (SELECT "group", unit, sum(tokens) AS size FROM query_table(documents) GROUP BY ALL),
    unit_counts AS (
        SELECT lemma, pos, "group", unit, sum(weight) AS found, sum(weight ^ 2) AS weight_squares
        FROM query_table(source) JOIN query_table(documents) USING ("group", metadata_id) WHERE NOT is_copy GROUP BY ALL
    ), group_sizes AS (
        SELECT "group", sum(size) AS tokens, sum(size ^ 2) AS size_squares, count(*) AS units FROM unit_sizes GROUP BY ALL
    ), word_counts AS (
        SELECT lemma, pos, "group", sum(found) AS total, sum(weight_squares) AS poisson, sum(found ^ 2) AS squares,
            sum(found * size) AS products
        FROM unit_counts JOIN unit_sizes USING ("group", unit) GROUP BY ALL
    ), poisson_counts AS (
        SELECT lemma, pos, "group", tokens, total / tokens AS rate, greatest(tokens ^ 2 / size_squares - 1, 2) AS df,
            total ^ 2 / greatest(poisson, CASE WHEN units > 2 THEN
                (squares - 2 * rate * products + rate ^ 2 * size_squares) * (1 + 1 / df) * (t_975(df) / 1.959964) ^ 2
            END) AS worth
        FROM word_counts JOIN group_sizes USING ("group") WHERE tokens > 0
    )
    SELECT lemma, pos, "group", tokens, 1 + (1.9208 - 1.96 * sqrt(worth + 0.9604)) / worth AS low,
        1 + (1.9208 + 1.96 * sqrt(worth + 0.9604)) / worth AS high
    FROM poisson_counts;

-- The rows of `ctxsim change --shares`. A count's interval joins those of its share and of the word's frequency.
-- source: rows of compared_uses; documents: rows of grouped_documents
CREATE OR REPLACE MACRO shares_and_rates(source, documents, of_dataset, labels, clusters) AS TABLE
    WITH counted_shares AS (
        SELECT *, total * share AS "count",
            total * CASE WHEN ci_low > 0 THEN share * exp(-sqrt(ln(share / ci_low) ^ 2 + ln(coalesce(low, 1)) ^ 2)) ELSE ci_low END AS count_low,
            total * (share + sqrt((ci_high - share) ^ 2 + (share * (coalesce(high, 1) - 1)) ^ 2)) AS count_high
        FROM shares_by_group(source, of_dataset, labels, clusters) LEFT JOIN word_frequencies(source, documents) USING (lemma, pos, "group")
    )
    SELECT lemma, nullif(pos, '') AS pos, "group", category AS sense, share, ci_low, ci_high, n, counted_shares.documents, definition,
        CASE WHEN labels OR clusters THEN (SELECT model FROM ctxsim_cluster_models WHERE dataset = of_dataset)
            ELSE (SELECT model FROM ctxsim_sense_taggers WHERE dataset = of_dataset) END AS model,
        "count", count_low, count_high, 1e6 * "count" / tokens AS per_million, 1e6 * count_low / tokens AS per_million_low,
        1e6 * count_high / tokens AS per_million_high, checked, listed AS listed_share
    FROM counted_shares;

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
    shared_corpus AS (FROM ctxsim_documents WHERE dataset = of_dataset),
    shared_sizes AS MATERIALIZED (
        FROM grouped_documents('shared_corpus', 'shared_cells', by_column, (SELECT any_value(documents_column) FROM shared_documents))
    ), placed_shares AS (
        SELECT *, (SELECT any_value(documents_column) FROM shared_documents) AS documents_column
        FROM shares_and_rates('shared_uses', 'shared_sizes', of_dataset, labels, clusters)
        LEFT JOIN (SELECT DISTINCT "group", position FROM shared_cells) USING ("group")
    )
    SELECT * EXCLUDE (position) FROM computed_once(
        'shared_cells, shared_metadata, shared_documents, shared_words, shared_wordings, shared_uses, shared_sizes', 'placed_shares'
    )
    ORDER BY lemma, pos, sense, position;
