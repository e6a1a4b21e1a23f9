-- Items with the same two words are not independent. Folds, halves and resamples all keep them together.

-- Each item's word pair. The items of a data set's only word pair stand alone, with no pair, unless they share uses.
CREATE OR REPLACE VIEW ctxsim_item_pairs AS
    WITH sharing_datasets AS (
        SELECT dataset FROM items GROUP BY dataset HAVING min(pair) < max(pair)
        UNION
        SELECT dataset FROM (SELECT dataset, item, unnest([left_use, right_use]) AS use_id FROM ctxsim_slot_sides)
        GROUP BY dataset, use_id HAVING min(item) < max(item)
    )
    SELECT dataset, item, CASE WHEN dataset IN (FROM sharing_datasets) THEN pair END AS pair, item_key FROM items;

-- One set of predictions, shaped for grouped_metrics. Without a `change` column, it is slot 2 minus slot 1.
-- Without a `pair` column, the pairs are those of the data set that has all of this gold, if there is one.
-- source(item, slot, sim, gold [, change] [, pair])
CREATE OR REPLACE MACRO as_one_group(source) AS TABLE
    WITH given_rows AS MATERIALIZED (
        FROM query_table(source) UNION ALL BY NAME SELECT NULL::DOUBLE AS change, NULL::VARCHAR AS pair WHERE false
    ), known_pairs AS (
        SELECT item::VARCHAR AS known_item, pair AS known_pair, item_key FROM ctxsim_item_pairs
        WHERE dataset = (
            SELECT stored.dataset FROM given_rows JOIN slots AS stored
                ON stored.item::VARCHAR = given_rows.item::VARCHAR AND stored.slot = given_rows.slot AND stored.gold = given_rows.gold
            JOIN datasets ON datasets.dataset = stored.dataset
            GROUP BY stored.dataset, items HAVING count(*) = (SELECT count(gold) FROM given_rows) ORDER BY items, stored.dataset LIMIT 1
        )
    )
    SELECT '' AS dataset, 0 AS id, item, slot, sim, gold,
        coalesce(change, sim - lag(sim) OVER by_slot) AS change, gold - lag(gold) OVER by_slot AS gold_change,
        coalesce(pair, known_pair) AS pair, known_pairs.item_key
    FROM given_rows LEFT JOIN known_pairs ON known_item = item::VARCHAR
    WINDOW by_slot AS (PARTITION BY item ORDER BY slot)
    QUALIFY CASE WHEN count(*) OVER (PARTITION BY item, slot) = 1 THEN true
        ELSE error('These predictions have several rows for one item and slot. Keep one data set and measure.') END;

-- The rated rows of one-slot items in two halves, `half` 0 and 1, with much the same gold. With ten word pairs or more,
-- each lies in one half. Rows are dealt by their content and never by their order, which may follow the labels.
-- source(dataset, item, gold, pair, item_key)
CREATE OR REPLACE MACRO in_halves(source) AS TABLE
    WITH paired_rows AS (
        SELECT *, CASE WHEN count(DISTINCT pair) OVER (PARTITION BY dataset) >= 10 THEN pair END AS kept_pair,
            coalesce(kept_pair, item::VARCHAR) AS block
        FROM query_table(source) WHERE gold IS NOT NULL
    ), dealt_blocks AS (
        SELECT dataset, block, row_number() OVER (
                PARTITION BY dataset ORDER BY round(avg(gold), 9), min(md5(coalesce(kept_pair, item_key))), block
            ) % 2 AS half
        FROM paired_rows GROUP BY dataset, block
    )
    SELECT * EXCLUDE (kept_pair, block) FROM paired_rows JOIN dealt_blocks USING (dataset, block);

-- The same for rows of as_one_group. Where the texts are unknown, a row's content is its score.
CREATE OR REPLACE MACRO group_in_halves(source) AS TABLE
    WITH keyed_rows AS (SELECT * REPLACE (coalesce(item_key, sim::VARCHAR) AS item_key) FROM query_table(source) WHERE sim IS NOT NULL)
    FROM in_halves('keyed_rows');

CREATE OR REPLACE VIEW ctxsim_item_halves AS
    WITH rated_items AS (FROM ctxsim_item_pairs JOIN slots USING (dataset, item) WHERE slot = 1)
    SELECT dataset, item, half FROM in_halves('rated_items');

-- All the rows, in halves, if they have one slot and gold of 0 and 1. Otherwise none.
CREATE OR REPLACE MACRO if_binary(source) AS TABLE
    WITH binary_rows AS (FROM query_table(source) QUALIFY bool_and(slot = 1 AND coalesce(gold IN (0, 1), true)) OVER ())
    FROM group_in_halves('binary_rows');

-- source(item, slot, sim, gold [, change] [, pair])
CREATE OR REPLACE MACRO metrics(source) AS TABLE
    WITH metrics_input AS MATERIALIZED (FROM as_one_group(source)), metrics_binary AS (FROM if_binary('metrics_input'))
    SELECT metric, value, n FROM (FROM grouped_metrics('metrics_input') UNION ALL FROM held_out_accuracy('metrics_binary'));

-- Do items share word pairs enough to matter? If not, no variance is too small by over a tenth, however alike they are.
-- `size` is a word pair's number of items.
CREATE OR REPLACE MACRO are_shared(size) AS sum(size * size) > 1.1 * sum(size);

-- The degrees of freedom of a variance over word pairs: fewer than their number less one where a few have most items.
-- NULL where they are too few to give one.
CREATE OR REPLACE MACRO pairs_df(size) AS
    CASE WHEN count(size) >= 5 AND sum(size) ^ 2 / sum(size * size) >= 3 THEN floor(sum(size) ^ 2 / sum(size * size) + 1e-9) - 1 END;
