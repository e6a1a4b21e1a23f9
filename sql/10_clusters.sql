-- Clusters, and both clusters and change against a DWUG's gold.

-- Each cluster, with its three most typical texts, and the WordNet sense that has the most probability in it.
CREATE OR REPLACE VIEW ctxsim_clusters AS
    WITH cluster_texts AS (
        SELECT dataset, own.lemma, cluster, count(*) AS n, max(typicality) AS typicality,
            text[:span_start] || '<b>' || form || '</b>' || text[span_end + 1:] AS marked
        FROM ctxsim_use_clusters AS own JOIN ctxsim_uses USING (dataset, use_id, lemma) GROUP BY ALL
    ), cluster_sizes AS (
        SELECT dataset, lemma, cluster, sum(n)::BIGINT AS n, list(marked ORDER BY typicality DESC, marked)[:3] AS typical
        FROM cluster_texts GROUP BY dataset, lemma, cluster
    ), cluster_senses AS (
        SELECT dataset, own.lemma, cluster, synset, definition, sum(probability) AS weight
        FROM ctxsim_use_clusters AS own JOIN ctxsim_use_senses USING (dataset, use_id)
        GROUP BY dataset, own.lemma, cluster, synset, definition
        QUALIFY row_number() OVER (PARTITION BY dataset, own.lemma, cluster ORDER BY weight DESC, synset) = 1
    )
    SELECT dataset, lemma, cluster, n, n / sum(n) OVER (PARTITION BY dataset, lemma) AS share, synset,
        weight / n AS probability, definition, typical
    FROM cluster_sizes LEFT JOIN cluster_senses USING (dataset, lemma, cluster) ORDER BY dataset, lemma, cluster;

-- The adjusted Rand index of each word, over the uses that people's judgments put in a cluster.
CREATE OR REPLACE MACRO cluster_agreement(of_dataset) AS TABLE
    WITH cluster_cells AS (
        SELECT lemma, own.cluster AS own, gold.cluster AS gold, count(*) AS n
        FROM ctxsim_use_clusters AS own JOIN ctxsim_gold_clusters AS gold USING (dataset, use_id)
        WHERE dataset = known_dataset(of_dataset) GROUP BY ALL
    ), cluster_margins AS (
        SELECT lemma, n AS cell, sum(n) OVER (PARTITION BY lemma, own) AS in_own,
            sum(n) OVER (PARTITION BY lemma, gold) AS in_gold
        FROM cluster_cells
    ), cluster_pairs AS (
        SELECT lemma, sum(cell)::BIGINT AS n, sum(cell * (cell - 1)) AS together, sum(cell * (in_own - 1)) AS in_own,
            sum(cell * (in_gold - 1)) AS in_gold
        FROM cluster_margins GROUP BY lemma HAVING n > 1
    )
    SELECT lemma, n, coalesce((together - chance) / nullif((in_own + in_gold) / 2 - chance, 0), 1) AS rand_index
    FROM (SELECT *, in_own * in_gold / (n * (n - 1)) AS chance FROM cluster_pairs) ORDER BY lemma;

-- Spearman of each measure with graded change, and the mean adjusted Rand index, with 95% intervals over words.
CREATE OR REPLACE MACRO change_scores(of_dataset, of_words := NULL, resamples := 1000, seed := 0) AS TABLE
    WITH judged_changes AS MATERIALIZED (
        SELECT measure AS dataset, 0 AS id, lemma AS item, 1 AS slot, value AS sim, change_graded AS gold,
            NULL::DOUBLE AS change, NULL::DOUBLE AS gold_change
        FROM change_tests(of_dataset, 'grouping', NULL, NULL, NULL, of_words, NULL, 5, 0, 0)
        JOIN ctxsim_gold_changes USING (lemma, group1, group2) WHERE dataset = of_dataset
    ), judged_clusters AS MATERIALIZED (
        SELECT 0 AS id, lemma AS item, rand_index AS sim, 1 AS gold FROM cluster_agreement(of_dataset)
        WHERE of_words IS NULL OR list_contains(of_words::VARCHAR[], lemma)
    ), judged_values AS (
        SELECT [dataset, metric] AS metric, resample, value, n
        FROM resampled_metrics('judged_changes', resamples, seed) WHERE metric = 'spearman'
        UNION ALL
        SELECT ['clusters', 'rand_index'], id, avg(sim), count(*) FROM resampled_rows('judged_clusters', resamples, seed)
        GROUP BY id
    )
    SELECT metric[1] AS measure, metric[2] AS metric, value, ci_low, ci_high, n FROM percentile_intervals('judged_values')
    ORDER BY metric DESC, measure <> 'change', measure;
