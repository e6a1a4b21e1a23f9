-- Scores by the values of one of the user's own columns.

-- One end of the 95% interval of Spearman's rho among n, after Bonett and Wright (2000): side is -1 or 1.
-- `quantile` is the normal's, or more where the items are not independent.
CREATE OR REPLACE MACRO spearman_bound(rho, n, side, quantile) AS
    CASE WHEN n > 3 AND abs(rho) < 1 - 1e-9 THEN
        tanh(atanh(greatest(-1, least(1, rho))) + side * quantile * sqrt((1 + rho ^ 2 / 2) / greatest(n - 3, 1)))
    END;

-- How many standard errors, as for independent rows, the 95% margin of the mean of `x` is, where the rows of one
-- `block` are alike. It is Student's t times the root of the design effect, and NULL where the blocks are too few.
-- source(of_what, block, x)
CREATE OR REPLACE MACRO block_quantiles(source) AS TABLE
    WITH centred_rows AS (
        SELECT of_what, block, x - avg(x) OVER same_sample AS residual, count(*) OVER same_sample AS n FROM query_table(source)
        WHERE x IS NOT NULL WINDOW same_sample AS (PARTITION BY of_what)
    ), block_sums AS (
        SELECT of_what, n, count(*) AS size, sum(residual) AS total, sum(residual ^ 2) AS squares FROM centred_rows
        GROUP BY of_what, n, block
    )
    SELECT of_what, are_shared(size) AS is_shared, t_975(pairs_df(size)) * sqrt(greatest(
            1, sum(total ^ 2 / greatest(1 - size / n, 1e-9)) / nullif(sum(squares), 0) * (n - 1) / n
        )) AS quantile
    FROM block_sums GROUP BY of_what, n;

CREATE OR REPLACE MACRO column_values(of_dataset, of_column) AS TABLE
    SELECT item,
        CASE WHEN map_contains(extra, of_column) THEN extra[of_column]
            ELSE error('No column named ''' || of_column || '''. See: SELECT map_keys(extra) FROM item_columns') END AS value
    FROM ctxsim_item_columns WHERE dataset = known_dataset(of_dataset);

-- The slots of an item are not independent, so an item counts once, with the mean of its slots. Nor are the items of
-- one word pair, which widens the intervals.
-- source(id, item, slot, sim, gold)
CREATE OR REPLACE MACRO grouped_scores(source, of_dataset, of_column) AS TABLE
    WITH grouped_rows AS MATERIALIZED (
        SELECT value AS dataset, id, item, slot, sim, gold, NULL::DOUBLE AS change, NULL::DOUBLE AS gold_change
        FROM query_table(source) JOIN column_values(of_dataset, of_column) USING (item)
    ), grouped_items AS MATERIALIZED (
        SELECT dataset, id, {value: dataset, id: id} AS of_what, coalesce(pair, item::VARCHAR) AS block, sim, gold
        FROM (SELECT dataset, id, item, avg(sim) AS sim, avg(gold) AS gold FROM grouped_rows GROUP BY ALL)
        JOIN (SELECT item, pair FROM ctxsim_item_pairs WHERE dataset = of_dataset) USING (item)
    ), grouped_rhos AS MATERIALIZED (
        SELECT dataset, id, value AS rho FROM grouped_metrics('grouped_rows') WHERE metric = 'spearman'
    ), item_sims AS (SELECT of_what, block, sim AS x FROM grouped_items),
    item_ranks AS (
        SELECT *, (percent_rank() OVER by_sim + cume_dist() OVER by_sim - 1) AS sim_rank,
            (percent_rank() OVER by_gold + cume_dist() OVER by_gold - 1) AS gold_rank
        FROM grouped_items WHERE gold IS NOT NULL
        WINDOW by_sim AS (PARTITION BY dataset, id ORDER BY sim), by_gold AS (PARTITION BY dataset, id ORDER BY gold)
    ), item_influences AS (
        -- Each item's influence on the correlation of the ranks.
        SELECT of_what, block, sim_rank * gold_rank - rho * (sim_rank ^ 2 + gold_rank ^ 2) / 2 AS x
        FROM item_ranks JOIN grouped_rhos USING (dataset, id)
    ), grouped_means AS (
        SELECT dataset, id, of_what, count(*) AS n, count(gold) AS rated, avg(sim) AS mean, avg(gold) AS mean_gold,
            stddev_samp(sim) / sqrt(n) AS error
        FROM grouped_items GROUP BY dataset, id, of_what
    ), grouped_margins AS (
        SELECT means.*, error * CASE WHEN of_sims.is_shared THEN of_sims.quantile ELSE t_975(n - 1) END AS margin,
            CASE WHEN of_ranks.is_shared THEN of_ranks.quantile ELSE 1.959964 END AS quantile
        FROM grouped_means AS means LEFT JOIN block_quantiles('item_sims') AS of_sims USING (of_what)
        LEFT JOIN block_quantiles('item_influences') AS of_ranks USING (of_what)
    )
    SELECT id, dataset AS value, n, mean, mean - margin AS ci_low, mean + margin AS ci_high, mean_gold, rho AS spearman,
        spearman_bound(rho, rated, -1, quantile) AS spearman_low, spearman_bound(rho, rated, 1, quantile) AS spearman_high
    FROM grouped_margins LEFT JOIN grouped_rhos USING (dataset, id);

-- For each model, layer and value of the column: the mean score and, with gold, Spearman, each with a 95% interval.
CREATE OR REPLACE MACRO scores_by(of_dataset, of_column, of_method := 'cosine') AS TABLE
    WITH by_measure AS (FROM measure_rows WHERE dataset = known_dataset(of_dataset) AND method = of_method)
    SELECT model, layer, scored.* EXCLUDE (id)
    FROM grouped_scores('by_measure', of_dataset, of_column) AS scored JOIN measures USING (id)
    ORDER BY model, layer, value;

-- The same for each system.
CREATE OR REPLACE MACRO system_scores_by(of_dataset, of_column) AS TABLE
    WITH by_system AS (
        SELECT system AS id, item, slot, sim, gold FROM system_predictions JOIN slots USING (dataset, item, slot)
        WHERE dataset = known_dataset(of_dataset)
    )
    SELECT id AS system, protocol, scored.* EXCLUDE (id)
    FROM grouped_scores('by_system', of_dataset, of_column) AS scored
    JOIN system_runs ON system = id AND dataset = of_dataset
    ORDER BY system, value;
