-- Scores by the values of one of the user's own columns.

-- Student's t at 97.5%. From five degrees of freedom on, its expansion around the normal is within 0.001.
CREATE OR REPLACE MACRO t_975(df) AS
    CASE WHEN df >= 5 THEN 1.959964 + 2.372271 / df + 2.822499 / df ^ 2 + 2.555850 / df ^ 3 + 1.589534 / df ^ 4
        WHEN df >= 1 THEN [12.706205, 4.302653, 3.182446, 2.776445][df::INTEGER] END;

-- One end of the 95% interval of Spearman's rho among n, after Bonett and Wright (2000): side is -1 or 1.
CREATE OR REPLACE MACRO spearman_bound(rho, n, side) AS
    CASE WHEN n > 3 AND abs(rho) < 1 - 1e-9 THEN
        tanh(atanh(greatest(-1, least(1, rho))) + side * 1.959964 * sqrt((1 + rho ^ 2 / 2) / greatest(n - 3, 1)))
    END;

CREATE OR REPLACE MACRO column_values(of_dataset, of_column) AS TABLE
    SELECT item,
        CASE WHEN map_contains(extra, of_column) THEN extra[of_column]
            ELSE error('No column named ''' || of_column || '''. See: SELECT map_keys(extra) FROM item_columns') END AS value
    FROM ctxsim_item_columns WHERE dataset = known_dataset(of_dataset);

-- The slots of an item are not independent, so an item counts once, with the mean of its slots.
-- source(id, item, slot, sim, gold)
CREATE OR REPLACE MACRO grouped_scores(source, of_dataset, of_column) AS TABLE
    WITH grouped_rows AS (
        SELECT value AS dataset, id, item, slot, sim, gold, NULL::DOUBLE AS change, NULL::DOUBLE AS gold_change
        FROM query_table(source) JOIN column_values(of_dataset, of_column) USING (item)
    ), grouped_means AS (
        SELECT dataset, id, count(*) AS n, count(gold) AS rated, avg(sim) AS mean, avg(gold) AS mean_gold,
            t_975(n - 1) * stddev_samp(sim) / sqrt(n) AS margin
        FROM (SELECT dataset, id, item, avg(sim) AS sim, avg(gold) AS gold FROM grouped_rows GROUP BY ALL)
        GROUP BY dataset, id
    ), grouped_rhos AS (SELECT dataset, id, value AS rho FROM grouped_metrics('grouped_rows') WHERE metric = 'spearman')
    SELECT id, dataset AS value, n, mean, mean - margin AS ci_low, mean + margin AS ci_high, mean_gold, rho AS spearman,
        spearman_bound(rho, rated, -1) AS spearman_low, spearman_bound(rho, rated, 1) AS spearman_high
    FROM grouped_means LEFT JOIN grouped_rhos USING (dataset, id);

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
