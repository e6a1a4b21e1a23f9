-- The task's metrics. Macros that take a `source` want the name of a table, view or CTE, in quotes.

-- corr() gives NaN, or rounding noise, for a constant column; and NaN would win every ranking.
CREATE OR REPLACE MACRO pearson(x, y) AS
    CASE WHEN min(x) < max(x) AND min(y) < max(y) AND isfinite(corr(x, y)) THEN corr(x, y) END;

CREATE OR REPLACE MACRO uncentered_pearson(x, y) AS sum(x * y) / nullif(sqrt(sum(x * x)) * sqrt(sum(y * y)), 0);

-- Undefined for opposite signs, where the formula gives any number at all. Rounding noise around 0 is no sign.
CREATE OR REPLACE MACRO harmonic_mean(a, b) AS
    CASE WHEN round(a, 12) * round(b, 12) >= 0 THEN 2 * a * b / nullif(a + b, 0) END;

-- Adds the predicted and gold change, slot 2 minus slot 1, on the row of slot 2.
-- source(dataset, id, item, slot, sim, gold)
CREATE OR REPLACE MACRO with_changes(source) AS TABLE
    SELECT scored.*, scored.sim - earlier.sim AS change, scored.gold - earlier.gold AS gold_change
    FROM query_table(source) AS scored
    LEFT JOIN (SELECT dataset, id, item, 2 AS slot, sim, gold FROM query_table(source) WHERE slot = 1) AS earlier
    USING (dataset, id, item, slot);

-- A row for each metric that applies.
-- source(dataset, id, slots, n, r, rho, is_binary, auc, changes, change_r)
CREATE OR REPLACE MACRO listed_metrics(source) AS TABLE
    SELECT dataset, id, metric, value, n FROM (
        SELECT dataset, id, unnest([
            {metric: 'subtask1', value: change_r, n: changes, applies: slots = 2},
            {metric: 'subtask2', value: harmonic_mean(r, rho), n: n, applies: true},
            {metric: 'pearson', value: r, n: n, applies: true},
            {metric: 'spearman', value: rho, n: n, applies: true},
            {metric: 'auc', value: auc, n: n, applies: is_binary AND slots = 1}
        ], recursive := true)
        FROM query_table(source)
    )
    WHERE applies;

-- Every metric of each (dataset, id), over the rows that have gold.
-- source(dataset, id, slot, sim, gold, change, gold_change)
CREATE OR REPLACE MACRO grouped_metrics(source) AS TABLE
    WITH metric_rows AS (
        -- Ties share their average rank: the mean of the first and the last position that they cover.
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
    )
    FROM listed_metrics('metric_sums');

-- Rows that are to be scored many times over, in resamples or folds. Levels number the distinct values in order,
-- one (dataset, id) after another.
-- source(dataset, id, slot, sim, gold, change, gold_change)
CREATE OR REPLACE MACRO with_levels(source) AS TABLE
    SELECT * REPLACE (
            sim::DOUBLE AS sim, gold::DOUBLE AS gold,
            CASE WHEN gold_change IS NOT NULL THEN change::DOUBLE END AS change,
            CASE WHEN change IS NOT NULL THEN gold_change::DOUBLE END AS gold_change
        ),
        (dense_rank() OVER (ORDER BY dataset, id, sim))::INTEGER AS sim_level,
        (dense_rank() OVER (ORDER BY dataset, id, gold))::INTEGER AS gold_level
    FROM query_table(source) WHERE gold IS NOT NULL AND sim IS NOT NULL;

-- grouped_metrics for such rows, and several times as fast: all ids are ranked in one sort of small integers.
-- No two ids' levels may interleave. An id's ranks, here doubled, are then only shifted.
-- source(id, slot, sim, gold, change, gold_change, sim_level, gold_level)
CREATE OR REPLACE MACRO levelled_metrics(source) AS TABLE
    WITH levelled_sums AS MATERIALIZED (
        SELECT id, count(*) AS n, max(slot) AS slots, corr(sim, gold) AS raw_r, bool_and(gold IN (0, 1)) AS is_binary,
            min(sim_level) < max(sim_level) AS sim_varies, max(gold_level) - min(gold_level) AS gold_range,
            count(change) AS changes, uncentered_pearson(change, gold_change) AS change_r
        FROM query_table(source) GROUP BY id
    ), levelled_total AS MATERIALIZED (SELECT sum(n)::DOUBLE AS total FROM levelled_sums),
    sim_ranks AS (
        SELECT id, gold_level, (rank() OVER by_sim + cume_dist() OVER by_sim * (FROM levelled_total))::INTEGER AS sim_rank
        FROM query_table(source) WINDOW by_sim AS (ORDER BY sim_level)
    ), both_ranks AS (
        SELECT *, (rank() OVER by_gold + cume_dist() OVER by_gold * (FROM levelled_total))::INTEGER AS gold_rank
        FROM sim_ranks WINDOW by_gold AS (ORDER BY gold_level)
    ), rank_sums AS (
        SELECT id, corr(sim_rank, gold_rank) AS raw_rho, regr_slope(sim_rank, gold_level) AS slope FROM both_ranks GROUP BY id
    ), levelled_values AS (
        SELECT '' AS dataset, *, CASE WHEN sim_varies AND gold_range > 0 AND isfinite(raw_r) THEN raw_r END AS r,
            -- Rounded, or noise would give a correlation of 0 a sign, and the harmonic mean no value.
            CASE WHEN sim_varies AND gold_range > 0 THEN round(raw_rho, 10) END AS rho,
            -- The mean ranks of the two classes lie n * (AUC - 1/2) apart.
            CASE WHEN gold_range > 0 THEN 0.5 + slope * gold_range / (2 * n) END AS auc
        FROM levelled_sums JOIN rank_sums USING (id)
    )
    SELECT id, metric, value, n FROM listed_metrics('levelled_values');

-- The threshold with the best accuracy in each (dataset, id, half): halfway between two neighbouring scores, and the
-- lowest of equals. A score above it means "same sense".
-- source(dataset, id, half, sim, gold)
CREATE OR REPLACE MACRO best_thresholds(source) AS TABLE
    WITH threshold_steps AS (
        SELECT dataset, id, half, sim, sum(1 - 2 * gold) AS gain
        FROM query_table(source) WHERE gold IS NOT NULL GROUP BY ALL
    ), threshold_gains AS (
        SELECT dataset, id, half, (sim + lead(sim, 1, sim) OVER rising) / 2 AS threshold, sum(gain) OVER rising AS gain
        FROM threshold_steps WINDOW rising AS (PARTITION BY dataset, id, half ORDER BY sim)
    )
    SELECT dataset, id, half, first(threshold ORDER BY gain DESC, threshold) AS threshold
    FROM threshold_gains GROUP BY dataset, id, half;

-- Each half of the items is judged with the threshold of the other or, if `in_sample`, with its own.
-- source(dataset, id, half, sim, gold)
CREATE OR REPLACE MACRO held_out_answers(source, in_sample := false) AS TABLE
    WITH accuracy_rows AS MATERIALIZED (FROM query_table(source))
    SELECT tested.*, (sim > threshold)::INTEGER AS label
    FROM accuracy_rows AS tested
    JOIN best_thresholds('accuracy_rows') AS fitted
        ON tested.dataset = fitted.dataset AND tested.id = fitted.id AND (tested.half = fitted.half) = in_sample;

CREATE OR REPLACE MACRO held_out_accuracy(source) AS TABLE
    SELECT dataset, id, 'accuracy' AS metric, avg((label = gold)::INTEGER) AS value, count(*) AS n
    FROM held_out_answers(source) GROUP BY dataset, id;
