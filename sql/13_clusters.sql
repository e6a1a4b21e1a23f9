-- Clusters, and both clusters and change against a DWUG's gold.

-- Each cluster, with its three most typical texts, and the WordNet sense that has the most probability in it.
-- `n` counts its stored uses, and `share` is of those in the corpus.
CREATE OR REPLACE VIEW ctxsim_clusters AS
    WITH cluster_texts AS (
        SELECT dataset, clustered.lemma, cluster, count(*) AS n, sum(coalesce(sampled.weight, 1)) AS found,
            max(typicality) AS typicality, with_marks(text[:span_start], form, text[span_end + 1:]) AS marked
        FROM ctxsim_clustered_uses AS clustered JOIN ctxsim_uses USING (dataset, use_id, lemma)
        LEFT JOIN ctxsim_sampled_uses AS sampled USING (dataset, use_id) GROUP BY ALL
    ), cluster_sizes AS (
        SELECT dataset, lemma, cluster, sum(n)::BIGINT AS n, sum(found) AS found,
            list(marked ORDER BY typicality DESC, marked)[:3] AS typical
        FROM cluster_texts GROUP BY dataset, lemma, cluster
    ), cluster_senses AS (
        SELECT dataset, clustered.lemma, cluster, synset, definition, sum(probability) AS weight
        FROM ctxsim_clustered_uses AS clustered JOIN ctxsim_tags USING (dataset, use_id)
        GROUP BY dataset, clustered.lemma, cluster, synset, definition
        QUALIFY row_number() OVER (PARTITION BY dataset, clustered.lemma, cluster ORDER BY weight DESC, synset) = 1
    )
    SELECT dataset, lemma, cluster, n, found / nullif(sum(found) OVER (PARTITION BY dataset, lemma), 0) AS share, synset,
        weight / n AS probability, definition, typical
    FROM cluster_sizes LEFT JOIN cluster_senses USING (dataset, lemma, cluster) ORDER BY dataset, lemma, cluster;

-- The adjusted Rand index of each word, over the uses that people's judgments put in a cluster.
CREATE OR REPLACE MACRO cluster_agreement(of_dataset, of_words := NULL) AS TABLE
    WITH cluster_cells AS (
        SELECT lemma, pos, clustered.cluster AS predicted, gold.cluster AS gold, count(*) AS n
        FROM ctxsim_clustered_uses AS clustered JOIN ctxsim_gold_clusters AS gold USING (dataset, use_id)
        JOIN word_uses(of_dataset, of_words) USING (dataset, use_id, lemma)
        WHERE dataset = known_dataset(of_dataset) GROUP BY ALL
    ), cluster_margins AS (
        SELECT lemma, pos, n AS cell, sum(n) OVER (PARTITION BY lemma, pos, predicted) AS in_predicted,
            sum(n) OVER (PARTITION BY lemma, pos, gold) AS in_gold
        FROM cluster_cells
    ), cluster_pairs AS (
        SELECT lemma, pos, sum(cell)::BIGINT AS n, sum(cell * (cell - 1)) AS together, sum(cell * (in_predicted - 1)) AS in_predicted,
            sum(cell * (in_gold - 1)) AS in_gold
        FROM cluster_margins GROUP BY lemma, pos HAVING n > 1
    )
    SELECT lemma, n, coalesce((together - chance) / nullif((in_predicted + in_gold) / 2 - chance, 0), 1) AS rand_index,
        nullif(pos, '') AS pos
    FROM (SELECT *, in_predicted * in_gold / (n * (n - 1)) AS chance FROM cluster_pairs) ORDER BY lemma, pos NULLS FIRST;

-- Spearman of each measure with graded change, and the mean adjusted Rand index, with 95% intervals over words.
CREATE OR REPLACE MACRO change_scores(of_dataset, of_words := NULL, resamples := 1000, seed := 0) AS TABLE
    WITH judged_changes AS MATERIALIZED (
        SELECT measure AS dataset, 0 AS id, item, 1 AS slot, sim, gold, NULL::DOUBLE AS change, NULL::DOUBLE AS gold_change,
            item AS pair, NULL::VARCHAR AS item_key
        FROM (
            SELECT concat(lemma, ' ', scored.pos) AS item, change_graded AS gold,
                unnest(['change', 'pairwise', 'means', 'senses', 'clusters']) AS measure,
                unnest([change, pairwise, means, senses, clusters]) AS sim
            FROM word_changes(of_dataset, 'grouping', of_words := of_words, each_pair := true) AS scored
            JOIN ctxsim_gold_changes AS judged USING (lemma, group1, group2)
            WHERE dataset = of_dataset AND coalesce(scored.pos, '') IN ('', judged.pos)
        )
        WHERE sim IS NOT NULL
    ), judged_clusters AS MATERIALIZED (
        SELECT 0 AS id, concat(lemma, ' ', pos) AS item, rand_index AS sim, 1 AS gold, item AS pair, item AS item_key
        FROM cluster_agreement(of_dataset, of_words := of_words)
    ), changes_plan AS MATERIALIZED (FROM resampling_plan('judged_changes', resamples)),
    clusters_plan AS MATERIALIZED (FROM resampling_plan('judged_clusters', resamples)),
    clusters_rows AS (FROM with_positions('judged_clusters', 'clusters_plan', seed)),
    changes_values AS (
        SELECT dataset AS metric, resample, value, n FROM resampled_metrics('judged_changes', resamples, seed) AS scored
        WHERE scored.metric = 'spearman'
    ), clusters_values AS (
        SELECT 'clusters' AS metric, id AS resample, avg(sim) AS value, count(*) AS n
        FROM resampled_rows('clusters_rows', 'clusters_plan', seed) GROUP BY id
    ), judged_scores AS (
        SELECT scored.metric AS measure, 'spearman' AS metric, value, ci_low, ci_high, n
        FROM intervals('changes_values', 'changes_plan') AS scored
        UNION ALL
        SELECT metric, 'rand_index', value, ci_low, ci_high, n FROM intervals('clusters_values', 'clusters_plan')
    )
    FROM computed_once('judged_changes, judged_clusters, changes_plan, clusters_plan', 'judged_scores')
    ORDER BY metric DESC, measure <> 'change', measure;
