-- Scores with their intervals. Each source is (item, slot, sim, gold [, change] [, pair]).

-- Each metric with its 95% interval.
CREATE OR REPLACE MACRO bootstrap(source, resamples := 1000, seed := 0) AS TABLE
    WITH bootstrap_input AS MATERIALIZED (FROM as_one_group(source)),
    bootstrap_plan AS MATERIALIZED (FROM resampling_plan('bootstrap_input', resamples)),
    bootstrap_rows AS MATERIALIZED (FROM with_positions('bootstrap_input', 'bootstrap_plan', seed)),
    bootstrap_values AS (
        FROM planned_metrics('bootstrap_rows', 'bootstrap_plan', seed)
        UNION ALL FROM planned_accuracy('bootstrap_rows', 'bootstrap_plan', seed)
    ),
    bootstrap_intervals AS (FROM intervals('bootstrap_values', 'bootstrap_plan'))
    FROM computed_once('bootstrap_input, bootstrap_plan, bootstrap_rows', 'bootstrap_intervals');

-- bootstrap(), but accuracy has Wilson's interval, which holds near 1 too. Where items share word pairs, it is widened
-- to take in the jackknife's.
CREATE OR REPLACE MACRO scores_of(source, resamples := 1000, seed := 0) AS TABLE
    WITH scored_input AS (FROM as_one_group(source))
    SELECT metric, value,
        CASE WHEN metric <> 'accuracy' THEN ci_low WHEN NOT is_jackknife THEN wilson_bound(value, n, -1)
            WHEN ci_low IS NOT NULL THEN least(ci_low, wilson_bound(value, n, -1)) END AS ci_low,
        CASE WHEN metric <> 'accuracy' THEN ci_high WHEN NOT is_jackknife THEN wilson_bound(value, n, 1)
            WHEN ci_high IS NOT NULL THEN greatest(ci_high, wilson_bound(value, n, 1)) END AS ci_high, n
    FROM bootstrap(source, resamples := resamples, seed := seed), resampling_plan('scored_input', resamples)
    ORDER BY metric NOT LIKE 'subtask%', metric;

-- Ordinal alpha of one-slot items, with its interval.
CREATE OR REPLACE MACRO alpha_of(source, resamples := 1000, seed := 0) AS TABLE
    WITH alpha_scores AS MATERIALIZED (FROM as_one_group(source)),
    alpha_plan AS MATERIALIZED (FROM resampling_plan('alpha_scores', resamples)),
    alpha_rows AS (FROM with_positions('alpha_scores', 'alpha_plan', seed)),
    alpha_values AS (FROM planned_alpha('alpha_rows', 'alpha_plan', seed)),
    alpha_intervals AS (FROM intervals('alpha_values', 'alpha_plan'))
    FROM computed_once('alpha_scores, alpha_plan', 'alpha_intervals');

-- Is source_a better than source_b? Both are scored on the same resamples of the slots that they share. p_value is
-- two-sided: under the bootstrap, twice the share of resamples on the rarer side of zero. `ordinal` adds alpha.
CREATE OR REPLACE MACRO paired(source_a, source_b, resamples := 1000, seed := 0, ordinal := false) AS TABLE
    WITH paired_input AS MATERIALIZED (
        SELECT * REPLACE (max(pair) OVER same_slot AS pair) FROM (
            SELECT * REPLACE ('a' AS dataset) FROM as_one_group(source_a)
            UNION ALL
            SELECT * REPLACE ('b' AS dataset) FROM as_one_group(source_b)
        )
        WINDOW same_slot AS (PARTITION BY item, slot)
        QUALIFY count(sim) OVER same_slot = 2 AND CASE
            WHEN min(gold) OVER same_slot IS NOT DISTINCT FROM max(gold) OVER same_slot THEN true
            ELSE error('The two sets of predictions have different gold. Compare them on one data set.') END
    ), paired_plan AS MATERIALIZED (FROM resampling_plan('paired_input', resamples)),
    paired_rows AS MATERIALIZED (FROM with_positions('paired_input', 'paired_plan', seed)),
    paired_ordinal AS (FROM paired_rows WHERE ordinal),
    paired_values AS (
        SELECT metric, resample, max(value) FILTER (dataset = 'a') AS a, max(value) FILTER (dataset = 'b') AS b,
            round(a - b, 10) AS gap  -- So that rounding breaks no tie.
        FROM (
            FROM planned_metrics('paired_rows', 'paired_plan', seed)
            UNION ALL FROM planned_accuracy('paired_rows', 'paired_plan', seed)
            UNION ALL FROM planned_alpha('paired_ordinal', 'paired_plan', seed)
        )
        GROUP BY metric, resample
    ), paired_spreads AS MATERIALIZED (
        SELECT metric, max(a) FILTER (resample = 0) AS value_a, max(b) FILTER (resample = 0) AS value_b,
            value_a - value_b AS difference, quantile_cont(a - b, [0.025, 0.975]) FILTER (resample > 0) AS percentiles,
            least(1, 2 * (1 + least(count(*) FILTER (resample > 0 AND gap <= 0), count(*) FILTER (resample > 0 AND gap >= 0)))
                / (1 + count(a - b) FILTER (resample > 0))) AS rarer_side,
            jackknife_error(gap, resample) AS error, max(gap) FILTER (resample = 0) / (error + 1e-12) AS t
        FROM paired_values GROUP BY metric HAVING bool_or(resample = 0)
    ), paired_intervals AS (
        SELECT metric, value_a, value_b, difference,
            CASE WHEN is_jackknife THEN difference - t_975(df) * error ELSE percentiles[1] END AS ci_low,
            CASE WHEN is_jackknife THEN difference + t_975(df) * error ELSE percentiles[2] END AS ci_high,
            CASE WHEN NOT is_jackknife THEN rarer_side WHEN t + df IS NOT NULL THEN t_tails(t, df) END AS p_value
        FROM paired_spreads, paired_plan
    )
    FROM computed_once('paired_input, paired_plan, paired_rows, paired_spreads', 'paired_intervals');
