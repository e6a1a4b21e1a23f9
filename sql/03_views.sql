-- The views that most questions start from.

CREATE OR REPLACE VIEW measure_rows AS
    SELECT dataset, id, item, slot, model, layer, method, sim, gold
    FROM measures JOIN scores USING (id) JOIN slots USING (dataset, item, slot);

CREATE OR REPLACE VIEW predictions AS SELECT * EXCLUDE (id) FROM measure_rows;

CREATE OR REPLACE VIEW leaderboard AS
    WITH changed AS (FROM with_changes('measure_rows')),
    halved_rows AS NOT MATERIALIZED (FROM measure_rows JOIN ctxsim_item_halves USING (dataset, item)),
    binary_rows AS (FROM halved_rows SEMI JOIN (FROM datasets WHERE is_binary) USING (dataset)),
    ordinal_rows AS (FROM halved_rows SEMI JOIN ctxsim_ordinal_datasets USING (dataset)),
    ordinal_labels AS (FROM held_out_labels('ordinal_rows'))
    SELECT dataset, model, layer, method, metric, value, n
    FROM (
        FROM grouped_metrics('changed')
        UNION ALL FROM held_out_accuracy('binary_rows')
        UNION ALL FROM grouped_alpha('ordinal_labels')
    )
    JOIN measures USING (dataset, id);

-- The metrics by which each data set with gold is usually reported: the two subtasks for two slots, alpha for
-- ordinal gold, accuracy for gold of 0 and 1, and else Spearman.
CREATE OR REPLACE VIEW ctxsim_headlines AS
    SELECT dataset, unnest(CASE WHEN slots = 2 THEN ['subtask1', 'subtask2']
        WHEN dataset IN (FROM ctxsim_ordinal_datasets) THEN ['alpha']
        WHEN is_binary THEN ['accuracy'] ELSE ['spearman'] END) AS metric
    FROM datasets WHERE dataset IN (SELECT dataset FROM slots WHERE gold IS NOT NULL);

-- How many of its corpus's uses a use stands for: more than one where its word was sampled.
CREATE OR REPLACE VIEW ctxsim_use_weights AS
    SELECT dataset, use_id, lemma, coalesce(weight, 1) AS weight, key
    FROM ctxsim_use_columns LEFT JOIN ctxsim_sampled_uses USING (dataset, use_id)
    LEFT JOIN ctxsim_word_keys USING (dataset, use_id, lemma);

CREATE OR REPLACE VIEW chosen_senses AS
    SELECT dataset, item, slot, word, model, layer, method, lemma, synset, definition, rank
    FROM measures JOIN sense_choices USING (id) JOIN senses USING (dataset, sense_row);

CREATE OR REPLACE VIEW system_scores AS
    SELECT dataset, system, metric, value, ci_low, ci_high, protocol, n, resamples, dev_overlap, missing_models, note
    FROM system_intervals JOIN system_runs USING (dataset, system);

-- Items that stand in two data sets, as all the practice pairs stand in the test set.
CREATE OR REPLACE VIEW shared_items AS
    SELECT items.dataset, items.item, other.dataset AS other_dataset, other.item AS other_item
    FROM items JOIN items AS other ON items.item_key = other.item_key AND items.dataset <> other.dataset;

-- The items of a data set that are among `item_keys`, and how many of those are rated.
CREATE OR REPLACE MACRO overlap_with(of_dataset, item_keys) AS TABLE
    SELECT count(DISTINCT item) AS items, count(DISTINCT item) FILTER (gold IS NOT NULL) AS rated
    FROM items JOIN slots USING (dataset, item)
    WHERE dataset = of_dataset AND item_key IN (SELECT unnest(item_keys::VARCHAR[]));

-- Inside the macros, a misspelt name is an error and not an empty result.
CREATE OR REPLACE MACRO known_dataset(wanted) AS
    CASE WHEN wanted IN (SELECT dataset FROM datasets) THEN wanted
        ELSE error('No data set named ''' || wanted || '''. See: SELECT dataset FROM datasets') END;

CREATE OR REPLACE MACRO none_named(kind, wanted, location, known) AS error(
    'No ' || kind || ' ''' || coalesce(wanted::VARCHAR, 'NULL') || ''' for ' || location || '. Available: '
        || coalesce(array_to_string(list_sort(list_distinct(known)), ', '), 'none') || '.'
);

CREATE OR REPLACE MACRO known_measure(of_dataset, of_model, of_layer, of_method) AS (
    SELECT CASE
        WHEN count(*) FILTER (model = of_model) = 0 THEN none_named('model', of_model, of_dataset, list(model))
        WHEN count(*) FILTER (model = of_model AND method = of_method) = 0
            THEN none_named('method', of_method, of_model, list(method) FILTER (model = of_model))
        WHEN count(*) FILTER (model = of_model AND method = of_method AND layer = of_layer) = 0
            THEN none_named('layer', of_layer, of_model, list(layer) FILTER (model = of_model AND method = of_method))
        ELSE any_value(id) FILTER (model = of_model AND method = of_method AND layer = of_layer) END
    FROM measures WHERE dataset = known_dataset(of_dataset)
);

CREATE OR REPLACE MACRO known_system(of_dataset, of_system) AS (
    SELECT CASE WHEN bool_or(system = of_system) THEN of_system
        ELSE none_named('system', of_system, of_dataset, list(system)) END
    FROM system_runs WHERE dataset = known_dataset(of_dataset)
);

-- The predictions of one measure or one system, as metrics(), bootstrap() and paired() take them.
CREATE OR REPLACE MACRO measure_of(of_dataset, of_model, of_layer, of_method := 'cosine') AS TABLE
    SELECT item, slot, sim, gold FROM measure_rows WHERE id = known_measure(of_dataset, of_model, of_layer, of_method);

-- The second branch gives no row. It checks the name where an index has no system at all, and a filter would never run.
CREATE OR REPLACE MACRO system_of(of_dataset, of_system) AS TABLE
    SELECT item, slot, sim, change, gold FROM system_predictions JOIN slots USING (dataset, item, slot)
    WHERE dataset = of_dataset AND system = of_system
    UNION ALL
    SELECT fails, fails, fails, fails, fails
    FROM (SELECT (known_system(of_dataset, of_system) IS NULL)::TINYINT AS fails) WHERE fails = 1;

-- Same-sense accuracy on `test` of every measure, with the threshold that is best on `dev`.
CREATE OR REPLACE MACRO accuracy_from(dev, test) AS TABLE
    WITH dev_rows AS (SELECT *, 0 AS half FROM measure_rows WHERE dataset = known_dataset(dev))
    SELECT model, layer, method, threshold, avg(((sim > threshold) = (gold = 1))::INTEGER) AS accuracy, count(*) AS n
    FROM (SELECT model, layer, method, threshold FROM best_thresholds('dev_rows') JOIN measures USING (id))
    JOIN predictions USING (model, layer, method)
    WHERE dataset = known_dataset(test) AND gold IS NOT NULL
    GROUP BY ALL;

-- Ordinal alpha on `test` of every measure, with the thresholds of `dev`.
CREATE OR REPLACE MACRO alpha_from(dev, test) AS TABLE
    WITH dev_rows AS (SELECT *, 0 AS half FROM measure_rows WHERE dataset = known_dataset(dev)),
    test_labels AS (
        SELECT tested.dataset, tested.id, item, slot, min(label) AS label, gold
        FROM (SELECT model, layer, method, label, highest FROM label_thresholds('dev_rows') JOIN measures USING (id))
        JOIN measure_rows AS tested USING (model, layer, method)
        WHERE tested.dataset = known_dataset(test) AND sim <= highest
        GROUP BY ALL
    )
    SELECT model, layer, method, value AS alpha, n FROM grouped_alpha('test_labels') JOIN measures USING (id);

-- The rated slots, from the worst miss down. A miss is the gap between the ranks of the score and the rating.
-- source(item, slot, sim, gold)
CREATE OR REPLACE MACRO misses(source) AS TABLE
    SELECT item, slot, sim, gold, abs(
        rank() OVER (ORDER BY sim) + count(*) OVER (ORDER BY sim) - rank() OVER (ORDER BY gold) - count(*) OVER (ORDER BY gold)
    ) / 2 AS miss
    FROM query_table(source) WHERE gold IS NOT NULL ORDER BY miss DESC, item, slot;
