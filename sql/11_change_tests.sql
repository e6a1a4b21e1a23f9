-- Do two groups have the same mean vector? docs/statistics.md explains the test, and what it assumes.
--
-- The statistic sums, over pairs of different blocks, their residuals' product times their product in the design,
-- which is positive within a group and negative across. Its p-value is that of a gamma curve with its three moments.

-- How alike two uses of one document are, from 0 to 1: the intraclass correlation, by analysis of variance.
-- blocks: rows of document_blocks
CREATE OR REPLACE MACRO intraclass_correlations(blocks) AS TABLE
    WITH stratum_sums AS (
        SELECT test, kind, list({vector: vector, weight: 1}) AS terms, sum(size) AS uses, sum(mean_squares) AS of_means,
            sum(use_squares - mean_squares) AS inside, sum(size - mean_weights) AS inside_df,
            sum(mean_weights) - sum(weight_squares) / sum(size) AS apart_df,
            sum(size) - sum(size_squares) / sum(size) AS apart_size
        FROM query_table(blocks) GROUP BY test, kind, stratum
    ), stratum_spreads AS (
        SELECT *, of_means - list_dot_product(total, total) / uses AS apart
        FROM (SELECT * EXCLUDE (terms), weighted_sum(terms) AS total FROM stratum_sums)
    ), variance_components AS (
        SELECT test, kind, greatest(sum(inside), 0) / greatest(sum(inside_df), 1e-9) AS of_uses,
            greatest((sum(apart) - of_uses * sum(apart_df)) / sum(apart_size), 0) AS of_documents
        FROM stratum_spreads GROUP BY test, kind
    )
    SELECT test, kind, of_documents / greatest(of_documents + of_uses, 1e-12) AS correlation FROM variance_components;

CREATE OR REPLACE MACRO centred_product(a, b, is_same, product, offsets) AS
    CASE WHEN a.stratum <> b.stratum THEN product
        WHEN a.can_be_centred AND NOT is_same THEN product + a.root * b.root * (offsets) ELSE 0 END;

-- Two matrices for each test: the products of its blocks in the `design` and in the `data`. A block's residual is
-- divided by its expected size, so that a document with one use and another with fifty are alike under the null hypothesis.
-- Subtracting a stratum's mean would make all its products negative. So they are U-centred (Székely and Rizzo 2014):
-- each row's `offset` removes what the block's own noise put into that mean. That takes four blocks in the stratum.
-- tested(test, kind, stratum, is_first, vector, size, mean_weight, precision)
CREATE OR REPLACE MACRO centred_products(tested) AS TABLE
    WITH levered_blocks AS MATERIALIZED (
        SELECT test, kind, stratum, vector, size, precision,
            CASE WHEN is_first THEN mean_weight ELSE -mean_weight END / sqrt(precision) AS contrast,
            precision / sum(precision) OVER same_stratum AS leverage, count(*) OVER same_stratum >= 4 AS can_be_centred,
            CASE WHEN abs(1 - 2 * leverage) < 1e-6 THEN 1e-6 ELSE 1 - 2 * leverage END AS slack
        FROM query_table(tested) WINDOW same_stratum AS (PARTITION BY test, kind, stratum)
    ), stratum_means AS (
        SELECT test, kind, stratum, weighted_sum(terms) AS mean
        FROM (SELECT test, kind, stratum, list({vector: vector, weight: leverage / size}) AS terms FROM levered_blocks GROUP BY ALL)
    ), block_residuals AS MATERIALIZED (
        SELECT * EXCLUDE (vector, mean), list_transform(vector, lambda amount, n: sqrt(precision) * (amount / size - mean[n])) AS residual
        FROM levered_blocks JOIN stratum_means USING (test, kind, stratum)
    ), block_offsets AS (
        SELECT *, 2 + 2 * sum(leverage ^ 2 / slack) OVER same_stratum AS total,
            (square - sum(leverage * square / slack) OVER same_stratum / total) / slack AS data_offset,
            (contrast ^ 2 - sum(leverage * contrast ^ 2 / slack) OVER same_stratum / total) / slack AS design_offset
        FROM (SELECT *, list_dot_product(residual, residual) AS square FROM block_residuals)
        WINDOW same_stratum AS (PARTITION BY test, kind, stratum)
    ), test_rows AS (
        SELECT test, kind, list({
            stratum: stratum, can_be_centred: can_be_centred, contrast: contrast, root: sqrt(leverage), residual: residual,
            data_offset: data_offset, design_offset: design_offset
        }) AS members
        FROM block_offsets GROUP BY test, kind
    )
    SELECT test, kind,
        list_transform(members, lambda a, i: list_transform(members, lambda b, j:
            centred_product(a, b, i = j, a.contrast * b.contrast, a.design_offset + b.design_offset))) AS design,
        list_transform(members, lambda a, i: list_transform(members, lambda b, j:
            centred_product(a, b, i = j, list_dot_product(a.residual, b.residual), a.data_offset + b.data_offset))) AS data
    FROM test_rows;

CREATE OR REPLACE MACRO squared_each(numbers) AS list_transform(numbers, lambda number: number * number);

-- Of the cube of a symmetric matrix.
CREATE OR REPLACE MACRO cubed_trace(matrix) AS
    list_sum(list_transform(matrix, lambda a: list_dot_product(a, list_transform(matrix, lambda b: list_dot_product(a, b)))));

-- The third moment of the statistic over all orders of n blocks. `cubes` sums a U-centred matrix's cubed entries, and
-- `triangles` is the trace of its cube. The terms are those of three pairs that cover two to six different blocks.
CREATE OR REPLACE MACRO third_moment(n, cubes1, triangles1, cubes2, triangles2) AS
    (4 * cubes1 * cubes2 + (24 * cubes1 * cubes2 + 8 * triangles1 * triangles2
        + (56 * cubes1 * cubes2 + 24 * (cubes1 - triangles1) * (cubes2 - triangles2)
            + (48 + 64 / (n - 5)) * (triangles1 - 2 * cubes1) * (triangles2 - 2 * cubes2) / (n - 4)
        ) / (n - 3)
    ) / (n - 2)) / (n * (n - 1));

-- For each test and kind of vector: `p`, or why there is none. `variance` is the squared distance's, were there no change.
-- blocks: rows of document_blocks
CREATE OR REPLACE MACRO mean_tests(blocks) AS TABLE
    WITH home_blocks AS MATERIALIZED (FROM query_table(blocks) WHERE is_tested),
    weighted_home_blocks AS MATERIALIZED (FROM with_mean_weights('home_blocks')),
    test_designs AS MATERIALIZED (
        SELECT test, kind, sum(firsts) AS firsts, sum(size) AS all_blocks, sum(size - 1) + 1 AS n,
            (n - 1) * n - 2 * sum(CASE WHEN size > 2 THEN size ELSE 1 END) AS free_pairs,
            sum(lgamma(size + 1) - lgamma(firsts + 1) - lgamma(size - firsts + 1)) AS log_groupings
        FROM (
            SELECT test, kind, count(*) AS size, count(*) FILTER (is_first) AS firsts
            FROM weighted_home_blocks GROUP BY test, kind, stratum
        )
        GROUP BY test, kind HAVING n >= 8 AND least(sum(firsts), sum(size - firsts)) >= 3
    ), tested_blocks AS (
        SELECT *, size * size / (correlation * size_squares + (1 - correlation) * weight_squares) AS precision
        FROM weighted_home_blocks SEMI JOIN test_designs USING (test, kind) JOIN intraclass_correlations(blocks) USING (test, kind)
    ), term_sums AS (
        SELECT test, kind, list_dot_product(designs, datas) AS statistic, list_dot_product(designs2, datas2) AS term_squares,
            list_dot_product(designs, designs) AS design_squares, list_dot_product(datas, datas) AS data_squares,
            list_dot_product(designs, designs2) AS design_cubes, list_dot_product(datas, datas2) AS data_cubes,
            design_triangles, data_triangles,
            -- How many pairs the data's products are spread over. It is few if all uses but two have one sense.
            data_squares ^ 2 / list_dot_product(datas2, datas2) / 2 AS effective_pairs
        FROM (
            SELECT *, squared_each(designs) AS designs2, squared_each(datas) AS datas2 FROM (
                SELECT test, kind, flatten(design) AS designs, flatten(data) AS datas, cubed_trace(design) AS design_triangles,
                    cubed_trace(data) AS data_triangles
                FROM centred_products('tested_blocks')
            )
        )
    ), moments AS (
        -- The pooled variance holds if the groups' documents vary alike, and the observed one also if they do not.
        -- But a small group may lack a rare sense by chance, and then seems not to vary. So shares take the pooled one.
        SELECT *, data_squares > 1e-16 AND design_squares > 1e-24 AND effective_pairs >= 3 AS is_varied,
            2 * design_squares * data_squares / free_pairs AS pooled,
            2 * term_squares * all_blocks * (all_blocks - 1) / free_pairs AS observed,
            CASE WHEN kind = 'embedding' THEN 0.15 * pooled + 0.85 * observed ELSE pooled END AS variance,
            third_moment(n, design_cubes, design_triangles, data_cubes, data_triangles) / pooled ^ 1.5 AS skewness
        FROM term_sums JOIN test_designs USING (test, kind)
    ), gamma_curves AS MATERIALIZED (
        SELECT *, 4 / greatest(skewness, 0.2) ^ 2 AS shape, shape + statistic * sqrt(shape / variance) AS height
        FROM moments WHERE is_varied
    ), p_values AS (
        -- No p is smaller than the chance of drawing the real grouping among all.
        SELECT test, kind, CASE WHEN shape IS NOT NULL THEN greatest(gamma_tail(height, shape), exp(-log_groupings)) END AS p,
            variance * (n / (n - 2)) ^ 2 AS variance
        FROM test_designs LEFT JOIN (SELECT test, kind, shape, height, variance FROM gamma_curves) USING (test, kind)
    )
    FROM computed_once('home_blocks, weighted_home_blocks, test_designs, gamma_curves', 'p_values');
