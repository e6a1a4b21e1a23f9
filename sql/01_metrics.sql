-- The task's metrics. Macros that take a `source` want the name of a table, view or CTE, in quotes.

-- corr() gives NaN, or rounding noise, for a constant column; and NaN would win every ranking.
CREATE OR REPLACE MACRO pearson(x, y) AS
    CASE WHEN min(x) < max(x) AND min(y) < max(y) AND isfinite(corr(x, y)) THEN corr(x, y) END;

CREATE OR REPLACE MACRO uncentered_pearson(x, y) AS sum(x * y) / nullif(sqrt(sum(x * x)) * sqrt(sum(y * y)), 0);

-- Undefined for opposite signs, where the formula gives any number at all.
CREATE OR REPLACE MACRO harmonic_mean(a, b) AS CASE WHEN a * b >= 0 THEN 2 * a * b / nullif(a + b, 0) END;

-- Adds the predicted and gold change, slot 2 minus slot 1, on the row of slot 2.
-- source(dataset, id, item, slot, sim, gold)
CREATE OR REPLACE MACRO with_changes(source) AS TABLE
    SELECT own.*, own.sim - earlier.sim AS change, own.gold - earlier.gold AS gold_change
    FROM query_table(source) AS own
    LEFT JOIN (SELECT dataset, id, item, 2 AS slot, sim, gold FROM query_table(source) WHERE slot = 1) AS earlier
    USING (dataset, id, item, slot);

-- Every metric of each (dataset, id), over the rows that have gold.
-- source(dataset, id, slot, sim, gold, change, gold_change)
CREATE OR REPLACE MACRO grouped_metrics(source) AS TABLE
    WITH metric_rows AS (
        -- Ties share their average rank: the mean of the first and the last place that they cover.
        SELECT dataset, id, slot, sim::DOUBLE AS sim, gold::DOUBLE AS gold,
            CASE WHEN gold_change IS NOT NULL THEN change::DOUBLE END AS change,
            CASE WHEN change IS NOT NULL THEN gold_change::DOUBLE END AS gold_change,
            (rank() OVER by_sim + count(*) OVER by_sim) / 2 AS sim_rank,
            (rank() OVER by_gold + count(*) OVER by_gold) / 2 AS gold_rank
        FROM query_table(source)
        WHERE gold IS NOT NULL AND sim IS NOT NULL
        WINDOW by_sim AS (PARTITION BY dataset, id ORDER BY sim), by_gold AS (PARTITION BY dataset, id ORDER BY gold)
    ), metric_sums AS (
        SELECT dataset, id, count(*) AS n, count(change) AS changes, max(slot) AS slots,
            pearson(sim, gold) AS r, pearson(sim_rank, gold_rank) AS rho,
            uncentered_pearson(change, gold_change) AS change_r,
            bool_and(gold IN (0, 1)) AS is_binary, sum(gold) AS positives,
            (sum(sim_rank * gold) - positives * (positives + 1) / 2) / nullif(positives * (n - positives), 0) AS auc
        FROM metric_rows GROUP BY dataset, id
    ), metric_lists AS (
        SELECT dataset, id, unnest([
            {metric: 'subtask1', value: change_r, n: changes, applies: slots = 2},
            {metric: 'subtask2', value: harmonic_mean(r, rho), n: n, applies: true},
            {metric: 'pearson', value: r, n: n, applies: true},
            {metric: 'spearman', value: rho, n: n, applies: true},
            {metric: 'auc', value: auc, n: n, applies: is_binary AND slots = 1}
        ], recursive := true)
        FROM metric_sums
    )
    SELECT dataset, id, metric, value, n FROM metric_lists WHERE applies;

-- One set of predictions, shaped for grouped_metrics. Without a `change` column, it is slot 2 minus slot 1.
-- source(item, slot, sim, gold [, change])
CREATE OR REPLACE MACRO as_one_group(source) AS TABLE
    SELECT '' AS dataset, 0 AS id, item, slot, sim, gold,
        coalesce(change, sim - lag(sim) OVER by_slot) AS change, gold - lag(gold) OVER by_slot AS gold_change
    FROM (FROM query_table(source) UNION ALL BY NAME SELECT NULL::DOUBLE AS change WHERE false)
    WINDOW by_slot AS (PARTITION BY item ORDER BY slot)
    QUALIFY CASE WHEN count(*) OVER (PARTITION BY item, slot) = 1 THEN true
        ELSE error('These predictions have several rows for one item and slot. Keep one data set and measure.') END;

-- source(item, slot, sim, gold [, change])
CREATE OR REPLACE MACRO metrics(source) AS TABLE
    WITH metrics_input AS (FROM as_one_group(source))
    SELECT metric, value, n FROM grouped_metrics('metrics_input');

-- The threshold with the best accuracy in each (dataset, id, part): halfway between two neighbouring scores, and the
-- lowest of equals. A score above it means "same sense".
-- source(dataset, id, part, sim, gold)
CREATE OR REPLACE MACRO best_thresholds(source) AS TABLE
    WITH threshold_steps AS (
        SELECT dataset, id, part, sim, sum(1 - 2 * gold) AS gain
        FROM query_table(source) WHERE gold IS NOT NULL GROUP BY ALL
    ), threshold_gains AS (
        SELECT dataset, id, part, (sim + lead(sim, 1, sim) OVER rising) / 2 AS threshold, sum(gain) OVER rising AS gain
        FROM threshold_steps WINDOW rising AS (PARTITION BY dataset, id, part ORDER BY sim)
    )
    SELECT dataset, id, part, first(threshold ORDER BY gain DESC, threshold) AS threshold
    FROM threshold_gains GROUP BY dataset, id, part;

-- Odd items are judged with the threshold of the even ones, and even items with that of the odd ones.
-- source(dataset, id, item, sim, gold)
CREATE OR REPLACE MACRO held_out_accuracy(source) AS TABLE
    WITH accuracy_rows AS (SELECT *, item % 2 AS part FROM query_table(source) WHERE gold IS NOT NULL)
    SELECT own.dataset, own.id, 'accuracy' AS metric, avg(((sim > threshold) = (gold = 1))::INTEGER) AS value,
        count(*) AS n
    FROM accuracy_rows AS own
    JOIN best_thresholds('accuracy_rows') AS other
        ON own.dataset = other.dataset AND own.id = other.id AND own.part <> other.part
    GROUP BY own.dataset, own.id;
