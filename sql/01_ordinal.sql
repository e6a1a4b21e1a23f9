-- CoMeDi's metric: Krippendorff's alpha for ordinal labels, between predictions and gold.

-- The ordinal distance of two labels is the difference of their average ranks among all the labels of both sides.
-- source(dataset, id, label, gold)
CREATE OR REPLACE MACRO grouped_alpha(source) AS TABLE
    WITH alpha_cells AS (
        SELECT dataset, id, label, gold, count(*) AS n FROM query_table(source)
        WHERE label IS NOT NULL AND gold IS NOT NULL GROUP BY ALL
    ), alpha_levels AS (
        SELECT dataset, id, level, sum(n) AS times,
            sum(sum(n)) OVER (PARTITION BY dataset, id ORDER BY level) - times / 2 AS rank
        FROM (SELECT dataset, id, unnest([label, gold]) AS level, n FROM alpha_cells) GROUP BY dataset, id, level
    ), alpha_expected AS (
        SELECT dataset, id, sum(times) AS total, 2 * (sum(times * rank ^ 2) - total ^ 3 / 4) / (total - 1) AS expected
        FROM alpha_levels GROUP BY dataset, id
    ), alpha_observed AS (
        SELECT cells.dataset, cells.id, sum(n * (ours.rank - theirs.rank) ^ 2) / sum(n) AS observed, sum(n) AS n
        FROM alpha_cells AS cells
        JOIN alpha_levels AS ours ON (ours.dataset, ours.id, ours.level) = (cells.dataset, cells.id, label)
        JOIN alpha_levels AS theirs ON (theirs.dataset, theirs.id, theirs.level) = (cells.dataset, cells.id, gold)
        GROUP BY ALL
    )
    SELECT dataset, id, 'alpha' AS metric, 1 - observed / nullif(expected, 0) AS value, n::BIGINT AS n
    FROM alpha_observed JOIN alpha_expected USING (dataset, id);

-- For each gold label of each (dataset, id, half), the highest score that is to get it. The thresholds give each label
-- as many rows as gold does, and lie halfway between two neighbouring scores.
-- source(dataset, id, half, sim, gold)
CREATE OR REPLACE MACRO label_thresholds(source) AS TABLE
    WITH label_rows AS (FROM query_table(source) WHERE gold IS NOT NULL),
    label_cuts AS (
        SELECT dataset, id, half, row_number() OVER rising AS rank, (sim + lead(sim) OVER rising) / 2 AS highest
        FROM label_rows WINDOW rising AS (PARTITION BY dataset, id, half ORDER BY sim)
    ), label_ranks AS (
        SELECT dataset, id, half, gold AS label, sum(count(*)) OVER (PARTITION BY dataset, id, half ORDER BY gold) AS rank
        FROM label_rows GROUP BY dataset, id, half, gold
    )
    SELECT dataset, id, half, label, coalesce(highest, 'infinity') AS highest
    FROM label_ranks JOIN label_cuts USING (dataset, id, half, rank);

-- Each half of the items is labelled with the thresholds of the other or, if `in_sample`, with its own.
-- source(dataset, id, item, half, sim, gold)
CREATE OR REPLACE MACRO held_out_labels(source, in_sample := false) AS TABLE
    WITH labelled_rows AS MATERIALIZED (FROM query_table(source))
    SELECT tested.dataset, tested.id, item, sim, min(label) AS label, gold
    FROM labelled_rows AS tested
    JOIN label_thresholds('labelled_rows') AS fitted
        ON tested.dataset = fitted.dataset AND tested.id = fitted.id AND (tested.half = fitted.half) = in_sample AND sim <= highest
    GROUP BY tested.dataset, tested.id, item, sim, gold;

-- source(label, gold)
CREATE OR REPLACE MACRO ordinal_alpha(source) AS TABLE
    WITH alpha_input AS (SELECT '' AS dataset, 0 AS id, label, gold FROM query_table(source))
    SELECT metric, value, n FROM grouped_alpha('alpha_input');
