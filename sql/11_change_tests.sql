-- Do two groups have the same mean vector? docs/statistics.md explains the test, and what it assumes.
--
-- The statistic sums, over pairs of different bundles, their residuals' product times their product in the design,
-- which is positive within a group and negative across. Its p-value is that of a gamma curve with its three moments.

-- How alike two uses of one document are, from 0 to 1: the intraclass correlation, by analysis of variance.
-- bundles: rows of document_bundles; products: their bundle_products
CREATE OR REPLACE MACRO document_likeness(bundles, products) AS TABLE
    WITH stratum_squares AS (
        SELECT one.test, one.kind, one.stratum, sum(one.size * other.size * product) AS square
        FROM query_table(products) JOIN query_table(bundles) AS one USING (bundle)
        JOIN query_table(bundles) AS other ON other.bundle = partner AND other.stratum = one.stratum GROUP BY ALL
    ), stratum_spreads AS (
        SELECT test, kind, sum(use_squares - mean_squares) AS inside, sum(size - mean_weights) AS inside_df,
            sum(mean_squares) - any_value(square) / sum(size) AS apart,
            sum(mean_weights) - sum(weight_squares) / sum(size) AS apart_df,
            sum(size) - sum(size_squares) / sum(size) AS apart_size
        FROM query_table(bundles) JOIN stratum_squares USING (test, kind, stratum) GROUP BY test, kind, stratum
    ), variance_components AS (
        SELECT test, kind, greatest(sum(inside), 0) / greatest(sum(inside_df), 1e-9) AS of_uses,
            greatest((sum(apart) - of_uses * sum(apart_df)) / sum(apart_size), 0) AS of_documents
        FROM stratum_spreads GROUP BY test, kind
    )
    SELECT test, kind, of_documents / greatest(of_documents + of_uses, 1e-12) AS likeness FROM variance_components;

-- For each pair of different bundles, their product in the `design` and in the `data`. A bundle's residual is divided
-- by its expected size, so that a document with one use and another with fifty are alike under the null hypothesis.
-- Subtracting a stratum's mean would make all its products negative. So they are U-centred (Székely and Rizzo 2014):
-- each row's `offset` removes what the bundle's own noise put into that mean. That takes four bundles in the stratum.
-- tested(test, kind, bundle, stratum, is_first, part, precision)
CREATE OR REPLACE MACRO centred_products(tested, products) AS TABLE
    WITH levered_bundles AS MATERIALIZED (
        SELECT test, kind, bundle, stratum, precision, if(is_first, part, -part) / sqrt(precision) AS contrast,
            precision / sum(precision) OVER own_stratum AS leverage, count(*) OVER own_stratum >= 4 AS can_be_centred,
            if(abs(1 - 2 * leverage) < 1e-6, 1e-6, 1 - 2 * leverage) AS slack
        FROM query_table(tested) WINDOW own_stratum AS (PARTITION BY test, kind, stratum)
    ), half_centred AS (
        SELECT bundle, partner, one.stratum, one.leverage, sqrt(one.precision * other.precision) AS scale,
            product - sum(other.leverage * product) OVER (PARTITION BY bundle, other.stratum) AS centred
        FROM query_table(products) JOIN levered_bundles AS one USING (bundle)
        JOIN levered_bundles AS other ON other.bundle = partner
    ), residual_products AS MATERIALIZED (
        SELECT bundle, partner, scale * (centred - sum(leverage * centred) OVER (PARTITION BY partner, stratum)) AS residual
        FROM half_centred
    ), bundle_offsets AS MATERIALIZED (
        SELECT test, kind, bundle, stratum, contrast, can_be_centred, sqrt(leverage) AS root,
            2 + 2 * sum(leverage ^ 2 / slack) OVER own_stratum AS total,
            (residual - sum(leverage * residual / slack) OVER own_stratum / total) / slack AS data_offset,
            (contrast ^ 2 - sum(leverage * contrast ^ 2 / slack) OVER own_stratum / total) / slack AS design_offset
        FROM levered_bundles JOIN (FROM residual_products WHERE bundle = partner) USING (bundle)
        WINDOW own_stratum AS (PARTITION BY test, kind, stratum)
    )
    SELECT one.test, one.kind, bundle, partner,
        CASE WHEN one.stratum <> other.stratum THEN one.contrast * other.contrast
            WHEN bundle <> partner AND one.can_be_centred
            THEN one.contrast * other.contrast + one.root * other.root * (one.design_offset + other.design_offset)
            ELSE 0 END AS design,
        CASE WHEN one.stratum <> other.stratum THEN residual
            WHEN bundle <> partner AND one.can_be_centred
            THEN residual + one.root * other.root * (one.data_offset + other.data_offset)
            ELSE 0 END AS data
    FROM residual_products JOIN bundle_offsets AS one USING (bundle) JOIN bundle_offsets AS other ON other.bundle = partner;

-- The third moment of the statistic over all orders of n bundles. `cubes` sums a U-centred matrix's cubed entries, and
-- `triangles` is the trace of its cube. The terms are those of three pairs that cover two to six different bundles.
CREATE OR REPLACE MACRO third_moment(n, cubes1, triangles1, cubes2, triangles2) AS
    (4 * cubes1 * cubes2 + (24 * cubes1 * cubes2 + 8 * triangles1 * triangles2
        + (56 * cubes1 * cubes2 + 24 * (cubes1 - triangles1) * (cubes2 - triangles2)
            + (48 + 64 / (n - 5)) * (triangles1 - 2 * cubes1) * (triangles2 - 2 * cubes2) / (n - 4)
        ) / (n - 3)
    ) / (n - 2)) / (n * (n - 1));

-- For each test and kind of vector: `p`, or why there is none. `variance` is the squared distance's, were there no change.
-- bundles: rows of document_bundles; products: their bundle_products
CREATE OR REPLACE MACRO mean_tests(bundles, products) AS TABLE
    WITH home_bundles AS MATERIALIZED (SELECT * EXCLUDE (vector) FROM query_table(bundles) WHERE is_tested),
    parted_bundles AS MATERIALIZED (FROM with_parts('home_bundles')),
    test_designs AS MATERIALIZED (
        SELECT test, kind, sum(firsts) AS firsts, sum(size) AS all_bundles, sum(size - 1) + 1 AS n,
            (n - 1) * n - 2 * sum(if(size > 2, size, 1)) AS free_pairs,
            sum(lgamma(size + 1) - lgamma(firsts + 1) - lgamma(size - firsts + 1)) AS log_groupings
        FROM (SELECT test, kind, count(*) AS size, count(*) FILTER (is_first) AS firsts FROM parted_bundles GROUP BY test, kind, stratum)
        GROUP BY test, kind HAVING n >= 8 AND least(sum(firsts), sum(size - firsts)) >= 3
    ), tested_bundles AS (
        SELECT *, size * size / (likeness * size_squares + (1 - likeness) * weight_squares) AS precision
        FROM parted_bundles SEMI JOIN test_designs USING (test, kind) JOIN document_likeness(bundles, products) USING (test, kind)
    ), pair_terms AS MATERIALIZED (FROM centred_products('tested_bundles', products)),
    term_rows AS MATERIALIZED (
        SELECT bundle, list(design ORDER BY partner) AS designs, list(data ORDER BY partner) AS datas FROM pair_terms GROUP BY bundle
    ), term_sums AS (
        SELECT test, kind, 2 * sum(design * data) AS statistic, 2 * sum((design * data) ^ 2) AS term_squares,
            2 * sum(design ^ 2) AS design_squares, 2 * sum(data ^ 2) AS data_squares,
            2 * sum(design ^ 3) AS design_cubes, 2 * sum(data ^ 3) AS data_cubes,
            2 * sum(design * list_dot_product(one.designs, other.designs)) AS design_triangles,
            2 * sum(data * list_dot_product(one.datas, other.datas)) AS data_triangles,
            -- How many pairs the data's products are spread over. It is few if all uses but two have one sense.
            sum(data ^ 2) ^ 2 / sum(data ^ 4) AS telling_pairs
        FROM pair_terms JOIN term_rows AS one USING (bundle) JOIN term_rows AS other ON other.bundle = partner
        WHERE bundle < partner GROUP BY test, kind
    ), moments AS (
        -- The pooled variance holds if the groups' documents vary alike, and the observed one also if they do not.
        -- But a small group may lack a rare sense by chance, and then seems not to vary. So shares take the pooled one.
        SELECT *, data_squares > 1e-16 AND design_squares > 1e-24 AND telling_pairs >= 3 AS is_varied,
            2 * design_squares * data_squares / free_pairs AS pooled,
            2 * term_squares * all_bundles * (all_bundles - 1) / free_pairs AS observed,
            if(kind = 'embedding', 0.15 * pooled + 0.85 * observed, pooled) AS variance,
            third_moment(n, design_cubes, design_triangles, data_cubes, data_triangles) / pooled ^ 1.5 AS skewness
        FROM term_sums JOIN test_designs USING (test, kind)
    ), gamma_curves AS MATERIALIZED (
        SELECT *, 4 / greatest(skewness, 0.2) ^ 2 AS shape, shape + statistic * sqrt(shape / variance) AS height
        FROM moments WHERE is_varied
    )
    -- No p is smaller than the chance of drawing the real grouping among all.
    SELECT test, kind, CASE WHEN shape IS NOT NULL THEN greatest(gamma_tail(height, shape), exp(-log_groupings)) END AS p,
        variance * (n / (n - 2)) ^ 2 AS variance
    FROM test_designs LEFT JOIN (SELECT test, kind, shape, height, variance FROM gamma_curves) USING (test, kind);
