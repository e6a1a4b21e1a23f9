-- How each word differs between groups of its uses.

-- A row for each word, pair of groups and measure.
-- uses: rows of compared_uses; pairs: rows of group_pairs
CREATE OR REPLACE MACRO change_tests(uses, pairs, of_dataset, of_words, min_uses, with_p, seed, labels := false) AS TABLE
    WITH word_pairs AS MATERIALIZED (
        SELECT *, row_number() OVER (ORDER BY lemma, pos, pair) AS test
        FROM query_table(pairs), (
            SELECT DISTINCT lemma, pos FROM word_uses(of_dataset, of_words)
            SEMI JOIN (FROM ctxsim_clustered_uses WHERE dataset = of_dataset) USING (lemma)
        )
    ), numbered_uses AS MATERIALIZED (
        SELECT *, dense_rank() OVER (ORDER BY lemma, pos, "group", stratum, document) AS unit FROM query_table(uses)
        WHERE of_words IS NULL OR list_contains(of_words::VARCHAR[], lemma)
    ), all_members AS MATERIALIZED (
        SELECT test, is_first, unit, stratum, document, content, n, found
        FROM (SELECT test, lemma, pos, unnest([group1, group2]) AS "group", unnest([true, false]) AS is_first FROM word_pairs)
        JOIN (
            SELECT lemma, pos, "group", unit, stratum, document, content, count(*) FILTER (NOT is_copy) AS n, sum(weight) AS found
            FROM numbered_uses GROUP BY ALL
        ) USING (lemma, pos, "group")
        QUALIFY stratum = 0 OR count(DISTINCT is_first) OVER (PARTITION BY test, stratum) = 2
    ), test_sizes AS MATERIALIZED (
        SELECT test, coalesce(sum(n) FILTER (is_first), 0)::BIGINT AS n1, coalesce(sum(n) FILTER (NOT is_first), 0)::BIGINT AS n2,
            count(DISTINCT document) FILTER (is_first AND n > 0) AS documents1,
            count(DISTINCT document) FILTER (NOT is_first AND n > 0) AS documents2,
            coalesce(sum(found) FILTER (is_first), 0)::BIGINT AS found1, coalesce(sum(found) FILTER (NOT is_first), 0)::BIGINT AS found2,
            least(n1, n2) >= greatest(min_uses, 2) AS has_uses
        FROM word_pairs LEFT JOIN all_members USING (test) GROUP BY test
    ), test_members AS MATERIALIZED (FROM all_members SEMI JOIN (FROM test_sizes WHERE has_uses) USING (test) WHERE n > 0),
    counted_uses AS MATERIALIZED (
        SELECT use_id, lemma, pos, unit, weight FROM numbered_uses SEMI JOIN test_members USING (unit) WHERE NOT is_copy
    ), counted_shares AS MATERIALIZED (FROM unit_shares('counted_uses', of_dataset, of_words, labels)),
    counted_vectors AS MATERIALIZED (FROM unit_vectors('counted_uses', 'counted_shares', of_dataset, of_words)),
    test_blocks AS MATERIALIZED (FROM document_blocks('test_members', 'counted_vectors', seed)),
    test_results AS MATERIALIZED (SELECT *, true AS has_documents FROM mean_tests('test_blocks') WHERE with_p),
    change_margins AS (
        -- The interval holds each fourth power whose own variance would allow the estimate. That takes a quadratic.
        SELECT measured.*, p, t_975(df) ^ 2 AS t_squared, 2 * t_squared * measured.variance AS shift,
            sqrt(shift ^ 2 + 2 * shift * greatest(fourth_power, 0) + t_squared * pairwise ^ 4 * tested.variance) AS margin
        FROM embedding_measures('test_blocks') AS measured
        LEFT JOIN (FROM test_results WHERE kind = 'embedding') AS tested USING (test)
    ), test_values AS (
        SELECT test, 'embedding' AS kind, unnest(['change', 'pairwise', 'means']) AS measure,
            unnest([change_score(fourth_power), pairwise, means]) AS value,
            CASE WHEN p >= 0.05 THEN 0 ELSE change_score(fourth_power + shift - margin) END AS ci_low,
            change_score(greatest(fourth_power, 0) + shift + margin) AS ci_high
        FROM change_margins
        UNION ALL BY NAME
        SELECT *, kind AS measure FROM share_measures('test_members', 'counted_shares')
    ), test_rows_by_measure AS (
        SELECT lemma, pos, pair, group1, group2, n1, n2, documents1, documents2, found1, found2, measure, value, ci_low, ci_high, p,
            CASE WHEN NOT has_uses THEN 'fewer than ' || greatest(min_uses, 2)
                    || CASE WHEN greatest(found1 - n1, found2 - n2) > 0 AND least(found1, found2) >= min_uses
                        THEN ' different' ELSE '' END
                    || ' uses in '
                    || CASE WHEN greatest(n1, n2) < greatest(min_uses, 2) THEN 'both groups' WHEN n1 < n2 THEN group1 ELSE group2 END
                WHEN p IS NOT NULL OR NOT with_p THEN NULL
                WHEN has_documents THEN 'too few documents differ for a p-value' ELSE 'too few documents for a p-value' END AS reason
        FROM word_pairs JOIN test_sizes USING (test) LEFT JOIN test_values USING (test) LEFT JOIN test_results USING (test, kind)
    )
    -- test_results is left out: without p it is empty, and DuckDB 1.2 would then give no rows at all.
    FROM computed_once(
        'word_pairs, numbered_uses, all_members, test_sizes, test_members, counted_uses, counted_shares, counted_vectors,
        test_blocks',
        'test_rows_by_measure'
    );

-- change_tests with the measures across, and p-values adjusted by Benjamini and Hochberg over all the rows.
-- `p` is that of change, pairwise and means alike. strata: the column_groups of `within`, not read without it.
CREATE OR REPLACE MACRO change_table(source, of_dataset, labels, within, strata) AS TABLE
    WITH ranked_tests AS (
        SELECT *, p * count(p) OVER (PARTITION BY measure) / count(p) OVER (PARTITION BY measure ORDER BY p) AS scaled
        FROM query_table(source)
    ), adjusted_tests AS (
        SELECT *, {
                value: value, p: p, reason: reason, ci_low: ci_low, ci_high: ci_high,
                adjusted: min(scaled) OVER (PARTITION BY measure ORDER BY p DESC NULLS FIRST)
            } AS result
        FROM ranked_tests
    ), measures_across AS (
        SELECT lemma, pos, pair, group1, group2, n1, n2, documents1, documents2, found1, found2,
            any_value(result) FILTER (coalesce(measure, 'change') = 'change') AS headline,
            any_value(result) FILTER (measure = 'pairwise') AS apd, any_value(result) FILTER (measure = 'means') AS of_means,
            any_value(result) FILTER (measure = 'senses') AS of_senses, any_value(result) FILTER (measure = 'clusters') AS of_clusters
        FROM adjusted_tests GROUP BY ALL
    )
    SELECT lemma, group1, group2, headline.value AS change, headline.p AS p, headline.adjusted AS p_adjusted,
        n1, n2, documents1, documents2,
        apd.value AS pairwise, of_means.value AS means,
        of_senses.value AS senses, of_senses.p AS senses_p, of_senses.adjusted AS senses_p_adjusted,
        of_clusters.value AS clusters, of_clusters.p AS clusters_p, of_clusters.adjusted AS clusters_p_adjusted,
        headline.reason AS reason, headline.ci_low AS ci_low, headline.ci_high AS ci_high, found1, found2,
        nullif(pos, '') AS pos, of_senses.reason AS senses_reason, of_clusters.reason AS clusters_reason,
        (SELECT model FROM ctxsim_cluster_models WHERE dataset = of_dataset) AS model,
        (SELECT method FROM ctxsim_cluster_models WHERE dataset = of_dataset) AS method,
        (SELECT model FROM ctxsim_sense_taggers WHERE dataset = of_dataset AND NOT labels) AS sense_model,
        within::VARCHAR AS within_column, (
            SELECT string_agg("group", ', ' ORDER BY position)
            FROM (SELECT DISTINCT "group", position FROM query_table(strata) WHERE within IS NOT NULL)
        ) AS within_groups
    FROM measures_across AS words
    -- Chance alone gives a high value to a word with few documents, so the words that beat it come first.
    ORDER BY max(CASE WHEN p_adjusted < 0.05 THEN change END) OVER (PARTITION BY lemma, words.pos) DESC NULLS LAST,
        max(change) OVER (PARTITION BY lemma, words.pos) DESC NULLS LAST, lemma, words.pos, pair;

CREATE OR REPLACE MACRO word_changes(
    of_dataset, by_column, period := NULL, splits := NULL, of_groups := NULL, of_words := NULL, documents := NULL,
    min_uses := 5, seed := 0, within := NULL, within_period := NULL, within_splits := NULL, labels := false
) AS TABLE
    WITH chosen_cells AS MATERIALIZED (FROM column_groups(of_dataset, by_column, period := period, splits := splits)),
    chosen_strata AS MATERIALIZED (FROM column_groups(of_dataset, within::VARCHAR, period := within_period, splits := within_splits)),
    chosen_pairs AS MATERIALIZED (FROM group_pairs('chosen_cells', of_groups)),
    chosen_uses AS MATERIALIZED (
        FROM compared_uses('chosen_cells', 'chosen_strata', of_dataset, by_column, within, of_groups, of_words, documents)
    ), tested_words AS (
        FROM change_tests('chosen_uses', 'chosen_pairs', of_dataset, of_words, min_uses, true, seed, labels := labels)
    ), word_tests AS (FROM computed_once('chosen_cells, chosen_strata, chosen_pairs, chosen_uses', 'tested_words'))
    FROM change_table('word_tests', of_dataset, labels, within, 'chosen_strata');
