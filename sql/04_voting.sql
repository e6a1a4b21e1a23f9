-- Choosing among measures: selection, rank-weighted voting, and both cross-validated.
-- `models` and `methods` are lists that narrow the pool of measures; NULL means all.

-- F transforms each similarity before any difference is taken, so under log a change is a log ratio.
-- A cosine can be zero or negative, so log reads anything below 0.01 as 0.01.
CREATE OR REPLACE MACRO vote_transform(x, f) AS
    CASE f
        WHEN 'identity' THEN x
        WHEN 'log' THEN ln(greatest(x, 0.01))
        WHEN 'sqrt' THEN sign(x) * sqrt(abs(x))
        WHEN 'square' THEN x * abs(x)
        WHEN 'exp' THEN exp(x)
        ELSE error('No transform named ''' || f || '''. Use identity, log, sqrt, square or exp.')
    END;

-- exp(-rank / R), scaled so that rank 1 has weight 1 and never underflows. R = 0 keeps rank 1 alone.
CREATE OR REPLACE MACRO vote_weight(rank, r) AS
    CASE WHEN r > 0 AND NOT isnan(r::DOUBLE) THEN exp((1 - rank) / r) WHEN r = 0 THEN (rank = 1)::DOUBLE
        ELSE error('R must be zero or more.') END;

CREATE OR REPLACE MACRO measure_pool(of_dataset, models, methods) AS TABLE
    FROM measure_rows
    WHERE dataset = known_dataset(of_dataset)
        AND (models IS NULL OR list_contains(models::VARCHAR[], model))
        AND (methods IS NULL OR list_contains(methods::VARCHAR[], method));

-- Word pairs are shuffled by the seed and assigned to the folds in turn, so the rows of a pair share a fold.
CREATE OR REPLACE MACRO item_folds(of_dataset, k := 10, seed := 0) AS TABLE
    SELECT item, (dense_rank() OVER (ORDER BY md5(seed::VARCHAR || ':' || pair)) - 1) % k AS fold
    FROM items
    WHERE dataset = known_dataset(of_dataset) AND CASE WHEN k >= 2 THEN true ELSE error('Use two folds or more.') END;

-- The measures that both data sets have, ranked on `dev`. Ties go by name; a measure with no score has no rank.
CREATE OR REPLACE MACRO dev_ranking(dev, test, models := NULL, methods := NULL) AS TABLE
    WITH dev_pool AS (
        FROM measure_pool(dev, models, methods)
        SEMI JOIN (FROM measures WHERE dataset = known_dataset(test)) USING (model, layer, method)
    ), dev_changed AS (FROM with_changes('dev_pool'))
    SELECT metric, model, layer, method, value,
        row_number() OVER (PARTITION BY metric ORDER BY round(value, 10) DESC, model, layer, method) AS rank
    FROM grouped_metrics('dev_changed') JOIN measures USING (id)
    WHERE value IS NOT NULL;

-- For each fold, the measures ranked on all the other folds. The recursion only takes the folds in batches.
CREATE OR REPLACE MACRO fold_ranking(of_dataset, k := 10, seed := 0, models := NULL, methods := NULL) AS TABLE
    WITH RECURSIVE fold_pool AS (
        SELECT 0 AS dataset, id, item, slot, sim, gold FROM measure_pool(of_dataset, models, methods)
    ), fold_changes AS (FROM with_changes('fold_pool')),
    fold_rows AS MATERIALIZED (
        FROM with_levels('fold_changes') JOIN item_folds(of_dataset, k := k, seed := seed) USING (item)
    ), fold_sizes AS MATERIALIZED (
        SELECT count(*)::INTEGER AS levels, ceil(1000000 / count(*))::INTEGER AS batch FROM fold_rows HAVING count(*) > 0
    ), fold_values(fold, id, metric, value) AS (
        SELECT -1::BIGINT, 0, '', NULL::DOUBLE
        UNION ALL (
            WITH batch_folds AS MATERIALIZED (
                SELECT unnest(range(done + 1, least(done + batch + 1, k::INTEGER)))::INTEGER AS held_out, batch, levels
                FROM (SELECT max(fold) AS done FROM fold_values), fold_sizes WHERE done IS NOT NULL
            ), training_rows AS MATERIALIZED (
                SELECT id::INTEGER * k::INTEGER + held_out AS id, slot, sim, gold, change, gold_change,
                    held_out % batch * levels + sim_level AS sim_level, held_out % batch * levels + gold_level AS gold_level
                FROM fold_rows, batch_folds WHERE held_out <> fold
            )
            SELECT id % k::INTEGER, id // k::INTEGER, metric, value FROM levelled_metrics('training_rows')
            UNION ALL SELECT held_out, 0, '', NULL FROM batch_folds  -- A fold with nothing to train on is done too.
        )
    )
    SELECT fold, metric, model, layer, method, value,
        row_number() OVER (PARTITION BY fold, metric ORDER BY round(value, 10) DESC, model, layer, method) AS rank
    FROM fold_values JOIN measures USING (id) WHERE value IS NOT NULL;

-- Votes for every R in `rs` and F in `fs`. `sim` follows the ranking on `by_metric`, and `change` that on subtask 1
-- (or on `by_metric`, where the development data has no changes).
-- voters(fold, item, slot, model, layer, method, sim, gold), ranking(fold, metric, model, layer, method, rank)
CREATE OR REPLACE MACRO cast_votes(voters, ranking, rs, fs, by_metric) AS TABLE
    WITH vote_roles AS (
        SELECT 'sim' AS role, by_metric AS metric
        UNION ALL
        SELECT 'change', CASE WHEN bool_or(metric = 'subtask1') THEN 'subtask1' ELSE by_metric END
        FROM query_table(ranking)
    ), vote_weights AS (
        SELECT fold, model, layer, method, r,
            sum(vote_weight(rank, r)) FILTER (role = 'sim') AS for_sim,
            sum(vote_weight(rank, r)) FILTER (role = 'change') AS for_change
        FROM query_table(ranking) JOIN vote_roles USING (metric), (SELECT DISTINCT unnest(rs)::DOUBLE AS r)
        GROUP BY fold, model, layer, method, r
    ), vote_totals AS (
        SELECT r, f, item, slot, gold,
            -- To 13 digits, or the order of summing would break ties, and move Spearman.
            printf('%.13g', sum(for_sim * vote_transform(sim, f)) / sum(for_sim))::DOUBLE AS sim,
            sum(for_change * vote_transform(sim, f)) / sum(for_change) AS level
        FROM query_table(voters) JOIN vote_weights USING (fold, model, layer, method),
            (SELECT DISTINCT unnest(fs) AS f)
        GROUP BY r, f, item, slot, gold
    )
    SELECT r, f, item, slot, sim, level - lag(level) OVER by_slot AS change, gold,
        gold - lag(gold) OVER by_slot AS gold_change
    FROM vote_totals WINDOW by_slot AS (PARTITION BY r, f, item ORDER BY slot);

CREATE OR REPLACE MACRO dev_votes(dev, test, rs, fs, by_metric, models, methods) AS TABLE
    WITH dev_voters AS (SELECT *, 0 AS fold FROM measure_pool(test, models, methods)),
    dev_ranks AS MATERIALIZED (SELECT *, 0 AS fold FROM dev_ranking(dev, test, models := models, methods := methods))
    FROM cast_votes('dev_voters', 'dev_ranks', rs, fs, by_metric);

CREATE OR REPLACE MACRO fold_votes(of_dataset, rs, fs, by_metric, k, seed, models, methods) AS TABLE
    WITH fold_voters AS (
        FROM measure_pool(of_dataset, models, methods) JOIN item_folds(of_dataset, k := k, seed := seed) USING (item)
    ), fold_ranks AS MATERIALIZED (
        FROM fold_ranking(of_dataset, k := k, seed := seed, models := models, methods := methods)
    )
    FROM cast_votes('fold_voters', 'fold_ranks', rs, fs, by_metric);

-- The next four give (item, slot, sim, change, gold). `test` needs no gold.

CREATE OR REPLACE MACRO vote(
    dev, test, r := 30, f := 'identity', by_metric := 'subtask2', models := NULL, methods := NULL
) AS TABLE
    SELECT item, slot, sim, change, gold FROM dev_votes(dev, test, [r], [f], by_metric, models, methods);

CREATE OR REPLACE MACRO cv_vote(
    of_dataset, r := 30, f := 'identity', by_metric := 'subtask2', k := 10, seed := 0, models := NULL, methods := NULL
) AS TABLE
    SELECT item, slot, sim, change, gold FROM fold_votes(of_dataset, [r], [f], by_metric, k, seed, models, methods);

CREATE OR REPLACE MACRO select_best(dev, test, by_metric := 'subtask2', models := NULL, methods := NULL) AS TABLE
    FROM vote(dev, test, r := 0, by_metric := by_metric, models := models, methods := methods);

CREATE OR REPLACE MACRO cv_select_best(
    of_dataset, by_metric := 'subtask2', k := 10, seed := 0, models := NULL, methods := NULL
) AS TABLE
    FROM cv_vote(of_dataset, r := 0, by_metric := by_metric, k := k, seed := seed, models := models, methods := methods);

-- The cross-validated score of each R and F. The best row of a sweep is itself chosen in-sample.
CREATE OR REPLACE MACRO vote_sweep(
    of_dataset, rs := [0, 1, 3, 10, 30, 100], fs := ['identity', 'log'], by_metric := 'subtask2', k := 10, seed := 0,
    models := NULL, methods := NULL
) AS TABLE
    WITH swept AS (
        SELECT *, f AS dataset, r AS id FROM fold_votes(of_dataset, rs, fs, by_metric, k, seed, models, methods)
    )
    SELECT id AS r, dataset AS f, metric, value, n FROM grouped_metrics('swept');
