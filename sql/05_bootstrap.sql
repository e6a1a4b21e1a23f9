-- Percentile bootstrap over items: both slots of an item are drawn together.

-- Draws come from integer arithmetic, because random() and hash() differ between runs, threads or DuckDB versions.
CREATE OR REPLACE MACRO scramble32(x) AS (xor(x, x >> 16) * 73244475) % 4294967296;

-- source(resample)
CREATE OR REPLACE MACRO draws_of(source, population, seed) AS TABLE
    WITH draw_round1 AS (
        SELECT resample, scramble32(scramble32(scramble32(scramble32(seed::BIGINT % 2147483648 + 1)) + resample)) AS stream
        FROM query_table(source)
    ), draw_round2 AS (
        SELECT resample, draw, scramble32(xor(stream, scrambled)) AS state
        FROM draw_round1, (SELECT draw, scramble32(draw + 1) AS scrambled FROM (SELECT unnest(range(population)) AS draw))
    )
    SELECT resample, CASE WHEN resample = 0 THEN draw ELSE (scramble32(state) * population) >> 32 END AS position
    FROM draw_round2;

CREATE OR REPLACE MACRO bootstrap_draws(population, resamples, seed) AS TABLE
    WITH all_resamples AS (SELECT range AS resample FROM range(1, resamples + 1))
    FROM draws_of('all_resamples', population, seed);

-- The real rows of source with `id` 0, and each resample's with its number. Every `dataset` gets the same draws.
CREATE OR REPLACE MACRO resampled_rows(source, resamples, seed) AS TABLE
    WITH numbered_rows AS MATERIALIZED (
        SELECT * EXCLUDE (id), dense_rank() OVER (ORDER BY item) - 1 AS position
        FROM query_table(source) WHERE gold IS NOT NULL AND sim IS NOT NULL
    )
    SELECT *, 0 AS id FROM numbered_rows
    UNION ALL
    SELECT numbered_rows.*, resample
    FROM bootstrap_draws((SELECT count(DISTINCT position) FROM numbered_rows), resamples, seed)
    JOIN numbered_rows USING (position);

-- grouped_metrics of resampled_rows. The recursion only takes the resamples in batches, which keeps memory flat.
CREATE OR REPLACE MACRO resampled_metrics(source, resamples, seed) AS TABLE
    WITH RECURSIVE sampled_rows AS MATERIALIZED (
        SELECT *, (dense_rank() OVER (ORDER BY dataset) - 1)::INTEGER AS side, dense_rank() OVER (ORDER BY item) - 1 AS position
        FROM with_levels(source)
    ), sample_sides AS MATERIALIZED (SELECT DISTINCT dataset, side FROM sampled_rows),
    sample_sizes AS MATERIALIZED (
        SELECT max(position) + 1 AS population, count(*)::INTEGER AS levels, ceil(1000000 / count(*))::INTEGER AS batch
        FROM sampled_rows HAVING count(*) > 0
    ), batched_metrics(side, resample, metric, value, n) AS (
        SELECT -1, -1, '', NULL::DOUBLE, 0::BIGINT
        UNION ALL (
            WITH batch_resamples AS (
                SELECT unnest(range(done + 1, least(done + batch, resamples::INTEGER) + 1)) AS resample
                FROM (SELECT max(resample) AS done FROM batched_metrics), sample_sizes WHERE done IS NOT NULL
            ), batch_rows AS MATERIALIZED (
                SELECT side * (resamples::INTEGER + 1) + resample::INTEGER AS id, slot, sim, gold, change, gold_change,
                    resample::INTEGER % batch * levels + sim_level AS sim_level,
                    resample::INTEGER % batch * levels + gold_level AS gold_level
                FROM draws_of('batch_resamples', (SELECT population FROM sample_sizes), seed)
                JOIN sampled_rows USING (position), sample_sizes
            )
            SELECT id // (resamples::INTEGER + 1), id % (resamples::INTEGER + 1), metric, value, n
            FROM levelled_metrics('batch_rows')
        )
    )
    SELECT dataset, resample, metric, value, n FROM batched_metrics JOIN sample_sides USING (side);

-- Accuracy, where gold is 0 and 1. The thresholds are held fixed.
CREATE OR REPLACE MACRO resampled_accuracy(source, resamples, seed) AS TABLE
    WITH binary_input AS (FROM if_binary(source)), binary_answers AS (FROM held_out_answers('binary_input'))
    SELECT dataset, id AS resample, 'accuracy' AS metric, avg((label = gold)::INTEGER) AS value, count(*) AS n
    FROM resampled_rows('binary_answers', resamples, seed) GROUP BY dataset, id;

-- Ordinal alpha, with thresholds from the other half of the items. They are held fixed.
CREATE OR REPLACE MACRO resampled_alpha(source, resamples, seed) AS TABLE
    WITH alpha_labels AS (FROM held_out_labels(source)), alpha_draws AS (FROM resampled_rows('alpha_labels', resamples, seed))
    SELECT dataset, id AS resample, metric, value, n FROM grouped_alpha('alpha_draws');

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
    bootstrap_values AS (
        FROM resampled_metrics('bootstrap_input', resamples, seed)
        UNION ALL FROM resampled_accuracy('bootstrap_input', resamples, seed)
    )
    FROM percentile_intervals('bootstrap_values');

-- Ordinal alpha of one-slot items, with its interval.
-- source(item, slot, sim, gold)
CREATE OR REPLACE MACRO alpha_of(source, resamples := 1000, seed := 0) AS TABLE
    WITH alpha_scores AS (FROM as_one_group(source)), alpha_values AS (FROM resampled_alpha('alpha_scores', resamples, seed))
    FROM percentile_intervals('alpha_values');

-- Is source_a better than source_b? Both are scored on the same resamples of the slots that they share.
-- p_value is two-sided: twice the share of resamples on the rarer side of zero. `ordinal` adds alpha.
CREATE OR REPLACE MACRO paired(source_a, source_b, resamples := 1000, seed := 0, ordinal := false) AS TABLE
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
    ), paired_ordinal AS (FROM paired_input WHERE ordinal),
    paired_values AS (
        SELECT metric, resample, max(value) FILTER (dataset = 'a') AS a, max(value) FILTER (dataset = 'b') AS b,
            round(a - b, 10) AS gap  -- So that rounding breaks no tie.
        FROM (
            FROM resampled_metrics('paired_input', resamples, seed)
            UNION ALL FROM resampled_accuracy('paired_input', resamples, seed)
            UNION ALL FROM resampled_alpha('paired_ordinal', resamples, seed)
        )
        GROUP BY metric, resample
    )
    SELECT metric, max(a) FILTER (resample = 0) AS value_a, max(b) FILTER (resample = 0) AS value_b,
        value_a - value_b AS difference,
        quantile_cont(a - b, 0.025) FILTER (resample > 0) AS ci_low,
        quantile_cont(a - b, 0.975) FILTER (resample > 0) AS ci_high,
        least(1, 2 * (1 + least(count(*) FILTER (resample > 0 AND gap <= 0), count(*) FILTER (resample > 0 AND gap >= 0)))
            / (1 + count(a - b) FILTER (resample > 0))) AS p_value
    FROM paired_values GROUP BY metric HAVING bool_or(resample = 0);

-- One end of the 95% Wilson interval of a share among n: side is -1 or 1. For accuracy, whose threshold is fitted.
CREATE OR REPLACE MACRO wilson(share, n, side) AS
    (share + 1.96 ^ 2 / (2 * n) + side * 1.96 * sqrt(share * (1 - share) / n + (0.98 / n) ^ 2)) / (1 + 1.96 ^ 2 / n);

-- bootstrap(), but with Wilson's interval for accuracy.
-- source(item, slot, sim, gold [, change])
CREATE OR REPLACE MACRO scores_of(source, resamples := 1000, seed := 0) AS TABLE
    WITH scored_input AS (FROM as_one_group(source)), scored_binary AS (FROM if_binary('scored_input')),
    scored_values AS (FROM resampled_metrics('scored_input', resamples, seed))
    FROM (
        FROM percentile_intervals('scored_values')
        UNION ALL
        SELECT metric, value, wilson(value, n, -1), wilson(value, n, 1), n FROM held_out_accuracy('scored_binary')
    )
    ORDER BY metric NOT LIKE 'subtask%', metric;

-- Fewer resamples for large data, so that one bootstrap stays within a few seconds.
CREATE OR REPLACE MACRO affordable_resamples(rated_slots) AS greatest(100, least(1000, 2500000 // rated_slots));
