-- How each word differs between groups of its uses. docs/change.md gives the reasons.
--
-- Every measure depends only on each group's sums: of vectors, of senses' probabilities and of clusters' members.
-- So uses are first summed by document, and a permutation is one dot product for each thing that is summed.

-- One outcome's part of the Jensen-Shannon divergence, in bits.
CREATE OR REPLACE MACRO divergence_part(a, b) AS
    (CASE WHEN a > 1e-12 THEN a * log2(2 * a / (a + greatest(b, 0))) ELSE 0 END
        + CASE WHEN b > 1e-12 THEN b * log2(2 * b / (greatest(a, 0) + b)) ELSE 0 END) / 2;

-- The mean cosine within a group, over pairs from different documents or, if it has one document, of different uses.
CREATE OR REPLACE MACRO within_group(square, n, own_squares, own_pairs) AS
    CASE WHEN n * n - own_pairs > 0.5 THEN (square - own_squares) / (n * n - own_pairs)
        ELSE (square - n) / nullif(n * n - n, 0) END;

-- What each document adds to its group. `feature` numbers the dimensions, the senses or the clusters.
-- source(use_id, lemma, unit)
CREATE OR REPLACE MACRO document_sums(source, of_dataset, of_words) AS TABLE
    WITH embedded_uses AS (
        SELECT use_id, unit, cluster, embedding, length::DOUBLE AS length
        FROM ctxsim_use_embeddings JOIN query_table(source) USING (use_id, lemma)
        WHERE dataset = of_dataset AND (of_words IS NULL OR list_contains(of_words::VARCHAR[], lemma))
    ), shift_weights AS (
        SELECT dataset, unit, sense_row, sum(probability / length) AS weight
        FROM ctxsim_use_tags JOIN embedded_uses USING (use_id) WHERE dataset = of_dataset GROUP BY ALL
    )
    SELECT unit, 'embedding' AS kind, feature, sum(amount) AS amount
    FROM (
        SELECT unit, unnest(embedding) / length AS amount, generate_subscripts(embedding, 1) AS feature FROM embedded_uses
        UNION ALL
        SELECT unit, unnest(shift) * weight, generate_subscripts(shift, 1)
        FROM shift_weights JOIN ctxsim_sense_shifts USING (dataset, sense_row)
    )
    GROUP BY unit, feature
    UNION ALL
    SELECT unit, 'cluster', cluster, count(*) FROM embedded_uses GROUP BY unit, cluster
    UNION ALL
    SELECT unit, 'sense', feature, sum(probability)
    FROM (
        SELECT unit, probability, dense_rank() OVER (ORDER BY synset) AS feature
        FROM ctxsim_use_senses JOIN query_table(source) USING (use_id) WHERE dataset = of_dataset
    )
    GROUP BY unit, feature;

-- The headline measure: the geometric mean of the pairwise distance and the distance between the groups' true means.
-- `excess` is how much more alike uses are within groups than across, which estimates half the square of the latter.
CREATE OR REPLACE MACRO change_score(pairwise, excess) AS sqrt(pairwise * sqrt(2 * greatest(excess, 0)));

-- The numbers from 1 to `size` in a seeded order. Leaving out the highest gives the order for a smaller size.
-- A macro repeats its argument's work, so each round of scrambling is a step of its own.
CREATE OR REPLACE MACRO shuffled(size, seed) AS list_grade_up(
    range(1, size + 1)
        .list_transform(lambda number: xor(seed, scramble32(number)))
        .list_transform(lambda state: scramble32(state))
        .list_transform(lambda state: scramble32(state))
);

-- For each of a test's documents, 1 if `shuffle` puts it in the first group.
CREATE OR REPLACE MACRO membership_under(shuffle, documents, firsts) AS
    list_transform(list_filter(shuffle, lambda number: number <= documents), lambda number: (number <= firsts)::DOUBLE);

-- Every measure of each test, under each permutation.
-- members(test, unit, position, is_first, n); sums(unit, kind, feature, amount)
CREATE OR REPLACE MACRO permuted_changes(members, sums, permutations, seed) AS TABLE
    WITH member_lists AS (
        SELECT test, count(*) AS documents, count(*) FILTER (is_first) AS firsts,
            list(n::DOUBLE ORDER BY position) AS sizes, list((n * n)::DOUBLE ORDER BY position) AS pairs,
            list(square ORDER BY position) AS squares, list(tagged ORDER BY position) AS tagged
        FROM query_table(members) JOIN (
            SELECT unit, sum(amount * amount) FILTER (kind = 'embedding') AS square,
                coalesce(sum(amount) FILTER (kind = 'sense'), 0) AS tagged
            FROM query_table(sums) GROUP BY unit
        ) USING (unit)
        GROUP BY test
    ), feature_lists AS (
        SELECT test, kind, list(coalesce(amount, 0) ORDER BY position) AS amounts, sum(amount) AS total
        FROM (SELECT DISTINCT test, kind, feature FROM query_table(members) JOIN query_table(sums) USING (unit))
        JOIN query_table(members) USING (test) LEFT JOIN query_table(sums) USING (unit, kind, feature)
        GROUP BY test, kind, feature
    ), permutation_seeds AS MATERIALIZED (
        SELECT permutation, scramble32(scramble32(scramble32(scramble32(seed::BIGINT % 2147483648 + 1)) + permutation)) AS stream
        FROM range(permutations + 1) AS all_permutations(permutation)
    ), shuffles AS MATERIALIZED (
        -- Permutation 0 is the true grouping.
        SELECT permutation, CASE WHEN permutation = 0 THEN range(1, most + 1) ELSE shuffled(most, stream) END AS shuffle
        FROM permutation_seeds, (SELECT max(documents) AS most FROM member_lists)
    ), permuted_groups AS MATERIALIZED (
        SELECT test, permutation, membership_under(shuffle, documents, firsts) AS membership,
            list_dot_product(membership, sizes) AS n1, list_sum(sizes) - n1 AS n2,
            list_dot_product(membership, pairs) AS pairs1, list_sum(pairs) - pairs1 AS pairs2,
            list_dot_product(membership, squares) AS squares1, list_sum(squares) - squares1 AS squares2,
            list_dot_product(membership, tagged) AS tagged1, list_sum(tagged) - tagged1 AS tagged2
        FROM member_lists, shuffles
    ), permuted_products AS (
        SELECT test, permutation, sum(one * (total - one)) AS across, sum(one * one) AS square1,
            sum((total - one) * (total - one)) AS square2
        FROM (
            SELECT test, permutation, total, list_dot_product(membership, amounts) AS one
            FROM permuted_groups JOIN feature_lists USING (test) WHERE kind = 'embedding'
        )
        GROUP BY test, permutation
    ), permuted_shares AS (
        SELECT test, permutation,
            sum(divergence_part(one / n1, (total - one) / n2)) FILTER (kind = 'cluster') AS clusters,
            sum(divergence_part(one / tagged1, (total - one) / tagged2))
                FILTER (kind = 'sense' AND least(tagged1, tagged2) > 0.5) AS senses
        FROM (
            SELECT test, permutation, kind, total, n1, n2, tagged1, tagged2, list_dot_product(membership, amounts) AS one
            FROM permuted_groups JOIN feature_lists USING (test) WHERE kind <> 'embedding'
        )
        GROUP BY test, permutation
    ), permuted_distances AS (
        SELECT test, permutation, greatest(0, 1 - across / (n1 * n2)) AS pairwise,
            greatest(0, 1 - across / sqrt(square1 * square2)) AS means,
            (within_group(square1, n1, squares1, pairs1) + within_group(square2, n2, squares2, pairs2)) / 2
                - across / (n1 * n2) AS excess
        FROM permuted_groups JOIN permuted_products USING (test, permutation)
    )
    SELECT test, permutation, unnest(['change', 'pairwise', 'means', 'senses', 'clusters']) AS measure,
        unnest([change_score(pairwise, excess), pairwise, means, sqrt(abs(senses)), sqrt(abs(clusters))]) AS value
    FROM permuted_distances JOIN permuted_shares USING (test, permutation);

-- A row for each word, pair of groups and measure. A p-value is the share of permutations that give as high a value.
CREATE OR REPLACE MACRO change_tests(
    of_dataset, by_column, period, splits, of_groups, of_words, documents, min_uses, permutations, seed
) AS TABLE
    WITH grouped_uses AS MATERIALIZED (
        SELECT *, dense_rank() OVER (ORDER BY lemma, place, document) AS unit
        FROM use_groups(of_dataset, by_column, period := period, splits := splits, of_words := of_words, documents := documents)
    ), unit_uses AS MATERIALIZED (SELECT use_id, lemma, unit FROM grouped_uses),
    word_pairs AS MATERIALIZED (
        SELECT *, row_number() OVER (ORDER BY lemma, pair) AS test
        FROM group_pairs(of_dataset, by_column, period, splits, of_groups), (
            SELECT DISTINCT lemma FROM ctxsim_use_clusters
            WHERE dataset = of_dataset AND (of_words IS NULL OR list_contains(of_words::VARCHAR[], lemma))
        )
    ), all_members AS MATERIALIZED (
        SELECT test, unit, is_first, n, row_number() OVER (PARTITION BY test ORDER BY unit) AS position
        FROM (SELECT test, lemma, unnest([group1, group2]) AS "group", unnest([true, false]) AS is_first FROM word_pairs)
        JOIN (SELECT lemma, "group", unit, count(*) AS n FROM grouped_uses GROUP BY ALL) USING (lemma, "group")
    ), test_sizes AS MATERIALIZED (
        SELECT test, coalesce(sum(n) FILTER (is_first), 0)::BIGINT AS n1, coalesce(sum(n) FILTER (NOT is_first), 0)::BIGINT AS n2,
            count(*) FILTER (is_first) AS documents1, count(*) FILTER (NOT is_first) AS documents2,
            least(n1, n2) >= greatest(min_uses, 2) AS has_uses,
            -- With fewer than 40 different permutations, no p could fall under .05.
            lgamma(documents1 + documents2 + 1) - lgamma(documents1 + 1) - lgamma(documents2 + 1) > ln(39.5) AS has_permutations
        FROM word_pairs LEFT JOIN all_members USING (test) GROUP BY test
    ), tested_members AS MATERIALIZED (FROM all_members SEMI JOIN (FROM test_sizes WHERE has_uses) USING (test)),
    unit_sums AS MATERIALIZED (FROM document_sums('unit_uses', of_dataset, of_words)),
    permuted_values AS MATERIALIZED (FROM permuted_changes('tested_members', 'unit_sums', permutations, seed)),
    test_values AS (
        SELECT test, measure, own.value, avg((permuted.value >= own.value - 1e-7)::INTEGER) AS p
        FROM permuted_values AS own JOIN permuted_values AS permuted USING (test, measure) WHERE own.permutation = 0 GROUP BY ALL
    )
    SELECT lemma, pair, group1, group2, n1, n2, documents1, documents2, measure, value,
        CASE WHEN has_permutations AND permutations > 0 THEN p END AS p,
        CASE WHEN NOT has_uses THEN 'fewer than ' || greatest(min_uses, 2) || ' uses in '
                || CASE WHEN greatest(n1, n2) < greatest(min_uses, 2) THEN 'both groups' WHEN n1 < n2 THEN group1 ELSE group2 END
            WHEN NOT has_permutations THEN 'too few documents for a p-value' END AS reason
    FROM word_pairs JOIN test_sizes USING (test) LEFT JOIN test_values USING (test);

-- change_tests with the measures across, and p-values adjusted by Benjamini and Hochberg over all the rows.
CREATE OR REPLACE MACRO change_table(source) AS TABLE
    WITH ranked_tests AS (
        SELECT *, p * count(p) OVER (PARTITION BY measure) / count(p) OVER (PARTITION BY measure ORDER BY p) AS scaled
        FROM query_table(source)
    ), adjusted_tests AS (
        SELECT *, {value: value, p: p, adjusted: min(scaled) OVER (PARTITION BY measure ORDER BY p DESC NULLS FIRST)} AS one
        FROM ranked_tests
    ), measures_across AS (
        SELECT lemma, pair, group1, group2, n1, n2, documents1, documents2, reason,
            any_value(one) FILTER (measure = 'change') AS headline, any_value(one) FILTER (measure = 'pairwise') AS apd,
            any_value(one) FILTER (measure = 'means') AS of_means, any_value(one) FILTER (measure = 'senses') AS of_senses,
            any_value(one) FILTER (measure = 'clusters') AS of_clusters
        FROM adjusted_tests GROUP BY ALL
    )
    SELECT lemma, group1, group2, headline.value AS change, headline.p AS p, headline.adjusted AS p_adjusted,
        n1, n2, documents1, documents2,
        apd.value AS pairwise, apd.p AS pairwise_p, apd.adjusted AS pairwise_p_adjusted,
        of_means.value AS means, of_means.p AS means_p, of_means.adjusted AS means_p_adjusted,
        of_senses.value AS senses, of_senses.p AS senses_p, of_senses.adjusted AS senses_p_adjusted,
        of_clusters.value AS clusters, of_clusters.p AS clusters_p, of_clusters.adjusted AS clusters_p_adjusted, reason
    FROM measures_across
    -- Chance alone gives a high value to a word with few documents, so the words that beat it come first.
    ORDER BY max(CASE WHEN p_adjusted < 0.05 THEN change END) OVER (PARTITION BY lemma) DESC NULLS LAST,
        max(change) OVER (PARTITION BY lemma) DESC NULLS LAST, lemma, pair;

CREATE OR REPLACE MACRO word_changes(
    of_dataset, by_column, period := NULL, splits := NULL, of_groups := NULL, of_words := NULL, documents := NULL,
    min_uses := 5, permutations := 999, seed := 0
) AS TABLE
    WITH tested_words AS (
        FROM change_tests(
            of_dataset, by_column, period, splits, of_groups, of_words, documents, min_uses, permutations, seed
        )
    )
    FROM change_table('tested_words');
