-- Intervals and paired tests. Both slots of an item, and the items of a word pair, are resampled together.
--
-- Up to 2,500 items that hardly share word pairs get a percentile bootstrap. Others get a jackknife with Student's t:
-- a bootstrap of a few word pairs is too narrow, and one of many items is slow.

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

-- How to resample these rows. The jackknife leaves out one of up to 100 blocks at a time, with `df` degrees of freedom.
-- source(item, sim, gold, pair)
CREATE OR REPLACE MACRO resampling_plan(source, resamples) AS TABLE
    WITH pair_sizes AS (
        SELECT count(DISTINCT item) AS size FROM query_table(source) WHERE gold IS NOT NULL AND sim IS NOT NULL
        GROUP BY coalesce(pair, item::VARCHAR)
    ), pair_counts AS (
        SELECT count(*) AS pairs, sum(size)::BIGINT AS items, are_shared(size) OR sum(size) > 2500 AS is_jackknife,
            pairs_df(size) AS pairs_df
        FROM pair_sizes HAVING count(*) > 0
    )
    SELECT is_jackknife, pairs,
        CASE WHEN is_jackknife THEN least(pairs, 100, greatest(resamples, 5)) ELSE items END::BIGINT AS population,
        CASE WHEN NOT is_jackknife THEN resamples WHEN pairs_df IS NULL OR resamples = 0 THEN 0 ELSE population END::INTEGER AS count,
        CASE WHEN is_jackknife AND count > 0 THEN least(pairs_df, population - 1) END AS df
    FROM pair_counts;

-- The rated rows, each with the `position` that is drawn or left out. Every `dataset` gets the same positions.
-- source(item, sim, gold, pair, item_key); plan: its resampling_plan
CREATE OR REPLACE MACRO with_positions(source, plan, seed) AS TABLE
    WITH rated_rows AS (
        SELECT *, coalesce(pair, item::VARCHAR) AS block FROM query_table(source) WHERE gold IS NOT NULL AND sim IS NOT NULL
    ), block_numbers AS (
        SELECT block, row_number() OVER (ORDER BY count(*) DESC, md5(seed || min(coalesce(pair, item_key, block))), block) AS number
        FROM rated_rows GROUP BY block
    )
    SELECT rated_rows.* EXCLUDE (block),
        CASE WHEN is_jackknife THEN number % population ELSE dense_rank() OVER (ORDER BY item) - 1 END AS position
    FROM rated_rows JOIN block_numbers USING (block), query_table(plan);

-- The positions in each of some resamples. Resample 0 has each once.
-- source(resample)
CREATE OR REPLACE MACRO planned_draws(source, plan, seed) AS TABLE
    FROM draws_of(source, (SELECT CASE WHEN is_jackknife THEN 0 ELSE population END FROM query_table(plan)), seed)
    UNION ALL
    FROM (SELECT resample, unnest(range(population)) AS position FROM query_table(source), query_table(plan) WHERE is_jackknife)
    WHERE position <> resample - 1;

-- The real rows of source with `id` 0, and each resample's with its number.
-- source: rows of with_positions
CREATE OR REPLACE MACRO resampled_rows(source, plan, seed) AS TABLE
    WITH all_resamples AS (SELECT unnest(range(count + 1)) AS resample FROM query_table(plan))
    SELECT given.* REPLACE (resample AS id)
    FROM planned_draws('all_resamples', plan, seed) JOIN query_table(source) AS given USING (position);

-- grouped_metrics of resampled_rows. The recursion only takes the resamples in batches, which keeps memory flat.
-- source: rows of with_positions
CREATE OR REPLACE MACRO planned_metrics(source, plan, seed) AS TABLE
    WITH RECURSIVE sampled_rows AS MATERIALIZED (
        SELECT dataset, slot, sim, gold, change, gold_change, sim_level, gold_level, position,
            (dense_rank() OVER (ORDER BY dataset) - 1)::INTEGER AS side
        FROM with_levels(source)
    ), sample_sides AS MATERIALIZED (SELECT DISTINCT dataset, side FROM sampled_rows),
    sample_sizes AS MATERIALIZED (
        SELECT count(*)::INTEGER AS levels, ceil(1000000 / count(*))::INTEGER AS batch,
            (SELECT count + 1 FROM query_table(plan)) AS stride
        FROM sampled_rows HAVING count(*) > 0
    ), batched_metrics(side, resample, metric, value, n) AS (
        SELECT -1, -1, '', NULL::DOUBLE, 0::BIGINT
        UNION ALL (
            WITH batch_resamples AS (
                SELECT unnest(range(done + 1, least(done + batch + 1, stride))) AS resample
                FROM (SELECT max(resample) AS done FROM batched_metrics), sample_sizes WHERE done IS NOT NULL
            ), batch_rows AS MATERIALIZED (
                SELECT side * stride + resample::INTEGER AS id, slot, sim, gold, change, gold_change,
                    resample::INTEGER % batch * levels + sim_level AS sim_level,
                    resample::INTEGER % batch * levels + gold_level AS gold_level
                FROM planned_draws('batch_resamples', plan, seed) JOIN sampled_rows USING (position), sample_sizes
            )
            SELECT id // stride, id % stride, metric, value, n FROM levelled_metrics('batch_rows'), sample_sizes
        )
    )
    SELECT dataset, resample, metric, value, n FROM batched_metrics JOIN sample_sides USING (side);

-- source: rows of as_one_group
CREATE OR REPLACE MACRO resampled_metrics(source, resamples, seed) AS TABLE
    WITH metrics_plan AS MATERIALIZED (FROM resampling_plan(source, resamples)),
    positioned_rows AS (FROM with_positions(source, 'metrics_plan', seed))
    FROM planned_metrics('positioned_rows', 'metrics_plan', seed);

-- Accuracy, where gold is 0 and 1. The thresholds are held fixed. Resample -1 has the in-sample value.
CREATE OR REPLACE MACRO planned_accuracy(source, plan, seed) AS TABLE
    WITH binary_input AS MATERIALIZED (FROM if_binary(source)), binary_answers AS (
        SELECT dataset, id, position, count(*) FILTER (label = gold) AS hits, count(*) AS size
        FROM held_out_answers('binary_input') GROUP BY ALL
    )
    SELECT dataset, id AS resample, 'accuracy' AS metric, sum(hits) / sum(size) AS value, sum(size)::BIGINT AS n
    FROM resampled_rows('binary_answers', plan, seed) GROUP BY dataset, id
    UNION ALL
    SELECT dataset, -1, 'accuracy', avg((label = gold)::INTEGER), count(*)
    FROM held_out_answers('binary_input', in_sample := true) GROUP BY dataset;

-- The same for ordinal alpha.
CREATE OR REPLACE MACRO planned_alpha(source, plan, seed) AS TABLE
    WITH alpha_halves AS MATERIALIZED (FROM group_in_halves(source)), alpha_labels AS (
        SELECT dataset, given.id, label, given.gold, position
        FROM held_out_labels('alpha_halves') AS given JOIN alpha_halves USING (dataset, item)
    ), alpha_draws AS (
        SELECT dataset, id, label, gold FROM resampled_rows('alpha_labels', plan, seed)
        UNION ALL
        SELECT dataset, -1, label, gold FROM held_out_labels('alpha_halves', in_sample := true)
    )
    SELECT dataset, id AS resample, metric, value, n FROM grouped_alpha('alpha_draws');

-- The jackknife's standard error. It is NULL if any resample has no value.
-- Thresholds from a few words are noisy, which holding them fixed hides. The best thresholds would score between the
-- held-out value (resample 0) and the in-sample one (-1). So the variance of those two, half their gap squared, is added.
CREATE OR REPLACE MACRO jackknife_error(x, resample) AS
    CASE WHEN count(x) = count(*) THEN sqrt(
        (max(resample) - 1) * var_pop(x) FILTER (resample > 0) + var_pop(x) FILTER (resample <= 0)
    ) END;

-- Each metric with its 95% interval. The jackknife's is made on Fisher's scale, so that it keeps within the metric's range.
-- source(resample, metric, value, n)
CREATE OR REPLACE MACRO intervals(source, plan) AS TABLE
    WITH scaled_values AS (
        SELECT *, CASE WHEN metric IN ('auc', 'accuracy') THEN 0.5 ELSE 0 END AS middle,
            atanh(0.9999 * least(1, greatest(-1, (value - middle) / (1 - middle)))) + 0 * value AS z
        FROM query_table(source)
    ), value_spreads AS (
        SELECT metric, middle, max(value) FILTER (resample = 0) AS value, max(z) FILTER (resample = 0) AS z,
            quantile_cont(value, [0.025, 0.975]) FILTER (resample > 0) AS percentiles,
            jackknife_error(z, resample) AS error, max(n) FILTER (resample = 0) AS n
        FROM scaled_values GROUP BY metric, middle HAVING bool_or(resample = 0)
    ), bounded_values AS (
        SELECT metric, value, n, CASE WHEN is_jackknife THEN list_transform(
                [z - t_975(df) * error, z + t_975(df) * error], lambda bound: middle + (1 - middle) * tanh(bound) / 0.9999
            ) ELSE percentiles END AS bounds
        FROM value_spreads, query_table(plan)
    )
    SELECT metric, value, CASE WHEN bounds[1] < -1 THEN -1 ELSE bounds[1] END AS ci_low,
        CASE WHEN bounds[2] > 1 THEN 1 ELSE bounds[2] END AS ci_high, n
    FROM bounded_values;
