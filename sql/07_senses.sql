-- The senses of uses, and how they compare with gold.

CREATE OR REPLACE VIEW ctxsim_use_senses AS
    SELECT dataset, use_id, model, synset, sense_key, definition, probability, rank, lemma, pos, frequency, frequency_rank,
        similarity, 1 - listed AS none_of_these, words, key
    FROM ctxsim_tags LEFT JOIN ctxsim_use_keys USING (dataset, use_id);

-- A sense as it is shown. Outside English its words in the user's language come first.
CREATE OR REPLACE MACRO with_words(words, definition) AS coalesce('(' || words || ') ', '') || definition;

CREATE OR REPLACE VIEW ctxsim_gold_senses AS
    SELECT dataset, use_id, sense_key, synset, key FROM ctxsim_gold_synsets LEFT JOIN ctxsim_use_keys USING (dataset, use_id);

-- A row for each use that has gold senses, under the tagger and under the baseline. With no answer, is_right is NULL.
CREATE OR REPLACE VIEW ctxsim_sense_answers AS
    WITH gold AS (
        SELECT dataset, use_id, list(coalesce(synset, sense_key)) AS right_senses FROM ctxsim_gold_synsets GROUP BY ALL
    ), answers AS (
        SELECT dataset, use_id, false AS is_baseline, synset, sense_key, probability FROM ctxsim_tags WHERE rank = 1
        UNION ALL
        SELECT dataset, use_id, true, synset, sense_key, NULL FROM ctxsim_tags WHERE frequency_rank = 1
    )
    SELECT dataset, use_id, CASE WHEN is_baseline THEN 'first sense' ELSE model END AS tagger, probability,
        CASE WHEN synset IS NOT NULL THEN list_has_any(right_senses, [synset, sense_key]) END AS is_right, key
    FROM gold JOIN ctxsim_sense_taggers USING (dataset) CROSS JOIN (VALUES (false), (true)) AS kinds(is_baseline)
    LEFT JOIN answers USING (dataset, use_id, is_baseline) LEFT JOIN ctxsim_use_keys USING (dataset, use_id);

-- F1 as Raganato et al. (2017) score it. It is the share right among the mean of the answered and all uses.
-- The uses of one word are right or wrong together, so Wilson's interval is for as many independent uses as they are
-- worth. With under five words it cannot be for other words, and is for other uses of these.
-- source: some rows of sense_answers
CREATE OR REPLACE MACRO sense_f1(source) AS TABLE
    WITH word_answers AS (
        SELECT [dataset, tagger] AS of_what, lemma AS block, coalesce(is_right, false)::INTEGER AS x
        FROM query_table(source) JOIN ctxsim_use_columns USING (dataset, use_id)
    ), counted_answers AS (
        SELECT dataset, tagger, count(*) FILTER (is_right) AS hits, count(is_right) AS answered, count(*) AS n,
            2 * hits / (answered + n) AS f1
        FROM query_table(source) GROUP BY dataset, tagger
    ), effective_sizes AS (
        SELECT *, n * coalesce(CASE WHEN is_shared THEN (1.959964 / quantile) ^ 2 ELSE 1 END, 1) AS effective_size
        FROM counted_answers LEFT JOIN block_quantiles('word_answers') ON of_what = [dataset, tagger]
    )
    SELECT dataset, tagger, f1, wilson_bound(f1, effective_size, -1) AS ci_low, wilson_bound(f1, effective_size, 1) AS ci_high,
        hits / nullif(answered, 0) AS precision, hits / n AS recall, n
    FROM effective_sizes ORDER BY dataset, tagger = 'first sense';

CREATE OR REPLACE VIEW ctxsim_sense_scores AS FROM sense_f1('ctxsim_sense_answers');

-- For each tenth of the probability of the chosen sense, how often that sense is right.
CREATE OR REPLACE VIEW ctxsim_sense_calibration AS
    SELECT dataset, tagger, least(floor(probability * 10), 9) / 10 AS at_least, avg(probability) AS mean_probability,
        avg(is_right::INTEGER) AS accuracy, count(*) AS n
    FROM ctxsim_sense_answers WHERE probability IS NOT NULL AND is_right IS NOT NULL
    GROUP BY ALL ORDER BY dataset, at_least;
