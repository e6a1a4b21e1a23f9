-- Percentile bootstrap over items: both slots of an item are drawn together.

-- Draws come from integer arithmetic, because random() and hash() differ between runs, threads or DuckDB versions.
CREATE OR REPLACE MACRO scramble32(x) AS (xor(x, x >> 16) * 73244475) % 4294967296;

CREATE OR REPLACE MACRO bootstrap_draws(population, resamples, seed) AS TABLE
    WITH draw_round1 AS (
        SELECT resample, scramble32(scramble32(scramble32(seed::BIGINT % 2147483648 + 1)) + resample) AS stream
        FROM range(1, resamples + 1) AS all_resamples(resample)
    ), draw_round2 AS (
        SELECT resample, scramble32(xor(scramble32(stream), scramble32(draw + 1))) AS state
        FROM draw_round1, (SELECT unnest(range(population)) AS draw)
    )
    SELECT resample, (scramble32(state) * population) >> 32 AS place FROM draw_round2;

-- The real rows of source with `id` 0, and each resample's with its number. Every `dataset` gets the same draws.
CREATE OR REPLACE MACRO resampled_rows(source, resamples, seed) AS TABLE
    WITH placed_rows AS MATERIALIZED (
        SELECT * EXCLUDE (id), dense_rank() OVER (ORDER BY item) - 1 AS place
        FROM query_table(source) WHERE gold IS NOT NULL AND sim IS NOT NULL
    )
    SELECT *, 0 AS id FROM placed_rows
    UNION ALL
    SELECT placed_rows.*, resample
    FROM bootstrap_draws((SELECT count(DISTINCT place) FROM placed_rows), resamples, seed)
    JOIN placed_rows USING (place);

CREATE OR REPLACE MACRO resampled_metrics(source, resamples, seed) AS TABLE
    WITH drawn_rows AS (FROM resampled_rows(source, resamples, seed))
    SELECT dataset, id AS resample, metric, value, n FROM grouped_metrics('drawn_rows');

-- source(resample, metric, value, n)
CREATE OR REPLACE MACRO percentile_intervals(source) AS TABLE
    SELECT metric, max(value) FILTER (resample = 0) AS value,
        quantile_cont(value, 0.025) FILTER (resample > 0) AS ci_low,
        quantile_cont(value, 0.975) FILTER (resample > 0) AS ci_high,
        max(n) FILTER (resample = 0) AS n
    FROM query_table(source) GROUP BY metric HAVING bool_or(resample = 0);

-- Each metric with its 95% interval.
-- source(item, slot, sim, gold [, change])
CREATE OR REPLACE MACRO bootstrap(source, resamples := 1000, seed := 0) AS TABLE
    WITH bootstrap_input AS (FROM as_one_group(source)),
    bootstrap_values AS (FROM resampled_metrics('bootstrap_input', resamples, seed))
    FROM percentile_intervals('bootstrap_values');

-- Ordinal alpha of one-slot items, with thresholds from the other half of them. The interval holds those fixed.
-- source(item, slot, sim, gold)
CREATE OR REPLACE MACRO alpha_of(source, resamples := 1000, seed := 0) AS TABLE
    WITH alpha_scores AS (FROM as_one_group(source)),
    alpha_labels AS (FROM held_out_labels('alpha_scores')),
    alpha_draws AS (FROM resampled_rows('alpha_labels', resamples, seed)),
    alpha_values AS (SELECT id AS resample, metric, value, n FROM grouped_alpha('alpha_draws'))
    FROM percentile_intervals('alpha_values');

-- Is source_a better than source_b? Both are scored on the same resamples of the slots that they share.
-- p_value is two-sided: twice the share of resamples on the rarer side of zero.
CREATE OR REPLACE MACRO paired(source_a, source_b, resamples := 1000, seed := 0) AS TABLE
    WITH paired_input AS (
        FROM (
            SELECT * REPLACE ('a' AS dataset) FROM as_one_group(source_a)
            UNION ALL
            SELECT * REPLACE ('b' AS dataset) FROM as_one_group(source_b)
        )
        WINDOW same_slot AS (PARTITION BY item, slot)
        QUALIFY count(sim) OVER same_slot = 2 AND CASE
            WHEN min(gold) OVER same_slot IS NOT DISTINCT FROM max(gold) OVER same_slot THEN true
            ELSE error('The two sets of predictions have different gold. Compare them on one data set.') END
    ), paired_values AS (
        SELECT metric, resample, max(value) FILTER (dataset = 'a') AS a, max(value) FILTER (dataset = 'b') AS b
        FROM resampled_metrics('paired_input', resamples, seed) GROUP BY metric, resample
    )
    SELECT metric, max(a) FILTER (resample = 0) AS value_a, max(b) FILTER (resample = 0) AS value_b,
        value_a - value_b AS difference,
        quantile_cont(a - b, 0.025) FILTER (resample > 0) AS ci_low,
        quantile_cont(a - b, 0.975) FILTER (resample > 0) AS ci_high,
        least(1, 2 * (1 + least(count(*) FILTER (resample > 0 AND a <= b), count(*) FILTER (resample > 0 AND a >= b)))
            / (1 + count(a - b) FILTER (resample > 0))) AS p_value
    FROM paired_values GROUP BY metric HAVING bool_or(resample = 0);

-- One end of the 95% Wilson interval of a share among n: side is -1 or 1. For accuracy, whose threshold is fitted.
CREATE OR REPLACE MACRO wilson(share, n, side) AS
    (share + 1.96 ^ 2 / (2 * n) + side * 1.96 * sqrt(share * (1 - share) / n + (0.98 / n) ^ 2)) / (1 + 1.96 ^ 2 / n);

-- bootstrap(), and for gold of 0 and 1 the held-out accuracy with its Wilson interval.
-- source(item, slot, sim, gold [, change])
CREATE OR REPLACE MACRO scores_of(source, resamples := 1000, seed := 0) AS TABLE
    WITH scored_binary AS (
        FROM as_one_group(source) QUALIFY bool_and(slot = 1 AND coalesce(gold IN (0, 1), true)) OVER ()
    )
    FROM (
        FROM bootstrap(source, resamples := resamples, seed := seed)
        UNION ALL
        SELECT metric, value, wilson(value, n, -1), wilson(value, n, 1), n FROM held_out_accuracy('scored_binary')
    )
    ORDER BY metric NOT LIKE 'subtask%', metric;

-- Fewer resamples for large data, so that one bootstrap stays within a few seconds.
CREATE OR REPLACE MACRO affordable_resamples(rated_slots) AS greatest(100, least(1000, 2500000 // rated_slots));
