-- The measures of change. docs/change.md gives the reasons.
--
-- A test is one word in two groups. Its documents are summed into blocks, which are all that it reads.

-- A block is one document or, where a group has many, several of one stratum. That bounds the cost of a word.
-- A document's uses outside its largest stratum are no new evidence. They go into a block that is not tested.
-- members(test, unit, is_first, stratum, document, content, n); vectors: their unit_vectors
CREATE OR REPLACE MACRO document_blocks(members, vectors, seed) AS TABLE
    WITH homed_members AS (
        SELECT *, stratum = first(stratum) OVER (PARTITION BY test, document ORDER BY n DESC, content, stratum) AS is_tested,
            greatest(2, 32 // count(DISTINCT stratum) OVER (PARTITION BY test)) AS most
        FROM query_table(members)
    ), dealt_members AS (
        SELECT *, CASE WHEN is_tested THEN row_number() OVER (
                PARTITION BY test, stratum, is_first, is_tested ORDER BY n DESC, md5(seed || ' ' || content), document
            ) % most END AS place
        FROM homed_members
    ), summed_blocks AS (
        SELECT test, kind, stratum, is_first, is_tested, list({vector: vector, weight: 1}) AS terms, count(*) AS documents,
            sum(size) AS size, sum(size * size) AS size_squares, sum(weight_squares) AS weight_squares,
            sum(use_squares) AS use_squares, sum(list_dot_product(vector, vector)) AS squares,
            sum(list_dot_product(vector, vector) / size) AS mean_squares, sum(weight_squares / size) AS mean_weights
        FROM dealt_members JOIN query_table(vectors) USING (unit) GROUP BY test, kind, stratum, is_first, is_tested, place
    )
    SELECT * EXCLUDE (terms), CASE WHEN documents = 1 THEN terms[1].vector ELSE weighted_sum(terms) END AS vector
    FROM summed_blocks;

-- Each row's weight in its group's mean. Both groups give a stratum the same share, which is Mantel and Haenszel's.
-- source(test, kind, stratum, is_first, size)
CREATE OR REPLACE MACRO with_mean_weights(source) AS TABLE
    WITH stratum_sizes AS (
        SELECT test, kind, stratum, sum(size) FILTER (is_first) AS size1, sum(size) FILTER (NOT is_first) AS size2,
            size1 * size2 / (size1 + size2) AS overlap
        FROM query_table(source) GROUP BY ALL HAVING overlap > 0
    ), stratum_shares AS (SELECT *, overlap / sum(overlap) OVER (PARTITION BY test, kind) AS stratum_share FROM stratum_sizes)
    SELECT sized.*, stratum_share, stratum_share * size / CASE WHEN is_first THEN size1 ELSE size2 END AS mean_weight
    FROM query_table(source) AS sized JOIN stratum_shares USING (test, kind, stratum);

-- The mean cosine within a group, over pairs from different documents or, if it has one document, of different uses.
CREATE OR REPLACE MACRO within_group(square, size, squares, size_squares, weight_squares) AS
    CASE WHEN size * size - size_squares > 0.5 THEN (square - squares) / (size * size - size_squares)
        WHEN size * size - weight_squares > 0.5 THEN (square - weight_squares) / (size * size - weight_squares) END;

-- The headline measure is the geometric mean of the pairwise distance and the distance between the groups' true means.
-- Its fourth power can be estimated without bias, and that estimate may be negative.
CREATE OR REPLACE MACRO change_score(fourth_power) AS CASE WHEN fourth_power IS NOT NULL THEN greatest(fourth_power, 0) ^ 0.25 END;

-- The measures of embeddings. `variance` is that of change squared, from each block's influence on it, with `df` degrees
-- of freedom. It holds for a clear change; near none, the test's variance is to be added.
-- blocks: rows of document_blocks
CREATE OR REPLACE MACRO embedding_measures(blocks) AS TABLE
    WITH embedding_blocks AS MATERIALIZED (FROM query_table(blocks) WHERE kind = 'embedding'),
    weighted_blocks AS MATERIALIZED (FROM with_mean_weights('embedding_blocks')),
    cell_means AS MATERIALIZED (
        SELECT * EXCLUDE (terms), weighted_sum(terms) AS mean FROM (
            SELECT test, stratum, is_first, any_value(stratum_share) AS share,
                list({vector: vector, weight: mean_weight / stratum_share / size}) AS terms
            FROM weighted_blocks GROUP BY test, stratum, is_first
        )
    ), group_means AS MATERIALIZED (
        SELECT test, is_first, weighted_sum(terms) AS mean
        FROM (SELECT test, is_first, list({vector: mean, weight: share}) AS terms FROM cell_means GROUP BY ALL)
    ), block_cosines AS MATERIALIZED (
        -- A block's product with the mean of its own group and of the other, over all strata and in its own.
        SELECT block.* EXCLUDE (vector), list_dot_product(vector, same.mean) / size AS to_same,
            list_dot_product(vector, other.mean) / size AS to_other, list_dot_product(vector, same_here.mean) / size AS to_same_here,
            list_dot_product(vector, other_here.mean) / size AS to_other_here
        FROM weighted_blocks AS block
        JOIN group_means AS same ON same.test = block.test AND same.is_first = block.is_first
        JOIN group_means AS other ON other.test = block.test AND other.is_first = (NOT block.is_first)
        JOIN cell_means AS same_here
            ON same_here.test = block.test AND same_here.stratum = block.stratum AND same_here.is_first = block.is_first
        JOIN cell_means AS other_here
            ON other_here.test = block.test AND other_here.stratum = block.stratum AND other_here.is_first = (NOT block.is_first)
    ), cell_cosines AS (
        SELECT test, stratum, is_first, any_value(stratum_share) AS share, sum(documents) AS documents,
            sum(size * to_same_here) / sum(size) AS square, sum(size * to_other_here) / sum(size) AS across,
            within_group(
                sum(size * to_same_here) * sum(size), sum(size), sum(squares), sum(size_squares), sum(weight_squares)
            ) AS within
        FROM block_cosines GROUP BY test, stratum, is_first
    ), stratum_distances AS (
        -- A stratum's own squared distance is too high by its noise. Where that cannot be told, it is left out.
        SELECT test, any_value(share) AS share, avg(across) AS across, sum(square - across) AS raw,
            CASE WHEN min(documents) > 1 OR count(*) OVER (PARTITION BY test) = 1 THEN sum(within - across) END AS unbiased
        FROM cell_cosines GROUP BY test, stratum
    ), test_distances AS MATERIALIZED (
        SELECT test, pairwise, greatest(0, 1 - across / sqrt(square1 * square2)) AS means,
            sqrt(greatest(square1 + square2 - 2 * across, 1e-12)) AS distance,
            pairwise ^ 2 * (square1 + square2 - 2 * across + correction) / known AS fourth_power
        FROM (
            SELECT test, sum(mean_weight * to_same) FILTER (is_first) AS square1,
                sum(mean_weight * to_same) FILTER (NOT is_first) AS square2, sum(mean_weight * to_other) / 2 AS across
            FROM block_cosines GROUP BY test
        ) JOIN (
            SELECT test, greatest(0, 1 - sum(share * across)) AS pairwise,
                sum(share ^ 2 * (coalesce(unbiased, 0) - raw)) AS correction,
                1 - sum(CASE WHEN unbiased IS NULL THEN share ^ 2 ELSE 0 END) AS known
            FROM stratum_distances GROUP BY test
        ) USING (test)
    ), block_influences AS (
        -- A block is set against the others of its group and stratum, or against its whole group if it is alone there.
        SELECT test, is_first, mean_weight, pairwise * (to_same - to_other) / distance - distance * to_other_here AS influence,
            count(*) OVER cell > 1 AS has_company,
            CASE WHEN has_company THEN mean_weight / stratum_share ELSE mean_weight END AS leverage,
            CASE WHEN has_company THEN sum(mean_weight * influence) OVER cell / stratum_share
                ELSE sum(mean_weight * influence) OVER side END AS usual
        FROM block_cosines JOIN test_distances USING (test)
        WINDOW cell AS (PARTITION BY test, is_first, stratum), side AS (PARTITION BY test, is_first)
    ), side_variances AS (
        SELECT test, sum((mean_weight * (influence - usual)) ^ 2 / greatest(1 - leverage, 1e-9)) AS variance,
            greatest(1 / sum(mean_weight * mean_weight) - 1, 1) AS df
        FROM block_influences GROUP BY test, is_first
    ), measured_tests AS (
        SELECT test, pairwise, means, fourth_power, variance, df
        FROM test_distances JOIN (
            SELECT test, sum(variance) AS variance, coalesce(sum(variance) ^ 2 / nullif(sum(variance ^ 2 / df), 0), 1) AS df
            FROM side_variances GROUP BY test
        ) USING (test)
    )
    FROM computed_once(
        'embedding_blocks, weighted_blocks, cell_means, group_means, block_cosines, test_distances',
        'measured_tests'
    );

-- One outcome's term of the Jensen-Shannon divergence, in bits.
CREATE OR REPLACE MACRO divergence_term(a, b) AS
    (CASE WHEN a > 1e-12 THEN a * log2(2 * a / (a + b)) ELSE 0 END
        + CASE WHEN b > 1e-12 THEN b * log2(2 * b / (a + b)) ELSE 0 END) / 2;

-- The Jensen-Shannon distance between the groups' shares of senses, and of clusters.
-- members(test, unit, is_first, stratum); shares: their unit_shares
CREATE OR REPLACE MACRO share_measures(members, shares) AS TABLE
    WITH feature_sizes AS MATERIALIZED (
        SELECT test, kind, stratum, is_first, feature, sum(amount) AS size
        FROM query_table(members) JOIN query_table(shares) USING (unit) GROUP BY ALL
    ), group_shares AS (
        SELECT test, kind, sum(is_first::INTEGER * mean_weight) AS share1, sum((NOT is_first)::INTEGER * mean_weight) AS share2
        FROM with_mean_weights('feature_sizes') GROUP BY test, kind, feature
    )
    SELECT test, kind, sqrt(abs(sum(divergence_term(share1, share2)))) AS value FROM group_shares GROUP BY test, kind;
