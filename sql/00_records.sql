-- The records of each data set. No later file reads the tables behind these views.
-- Those that docs/sql.md lists are also offered without the prefix ctxsim_.

CREATE OR REPLACE VIEW ctxsim_uses AS
    SELECT dataset, use_id, id, lemma, pos, text[span_start + 1:span_end] AS form, text, span_start, span_end, extra, line,
        use_key(lemma, text, span_start, span_end) AS key, document_number, sentence_number
    FROM ctxsim_use_spans JOIN ctxsim_texts USING (dataset, text_id) JOIN ctxsim_metadata_rows USING (dataset, metadata_id);

-- For a LEFT JOIN. The GROUP BY shows DuckDB that a use has one row, so a query that only counts or averages skips the
-- join. One that lists rows pays for it, which is why ctxsim's own queries read the views that have no `key`.
CREATE OR REPLACE VIEW ctxsim_use_keys AS
    SELECT dataset, use_id, any_value(use_key(lemma, text, span_start, span_end)) AS key
    FROM ctxsim_use_spans JOIN ctxsim_texts USING (dataset, text_id) GROUP BY dataset, use_id;

-- The same, where a filter on the lemma can spare the other words.
CREATE OR REPLACE VIEW ctxsim_word_keys AS
    SELECT dataset, use_id, lemma, any_value(use_key(lemma, text, span_start, span_end)) AS key
    FROM ctxsim_use_spans JOIN ctxsim_texts USING (dataset, text_id) GROUP BY dataset, use_id, lemma;

CREATE OR REPLACE VIEW ctxsim_slot_uses AS
    SELECT dataset, item, slot, left_use, right_use, gold, left_key, right_key
    FROM ctxsim_slot_sides JOIN slots USING (dataset, item, slot)
    LEFT JOIN ctxsim_use_keys AS lefts(dataset, left_use, left_key) USING (dataset, left_use)
    LEFT JOIN ctxsim_use_keys AS rights(dataset, right_use, right_key) USING (dataset, right_use);

CREATE OR REPLACE VIEW ctxsim_item_columns AS
    SELECT dataset, item, id, coalesce(extra, MAP {}) AS extra
    FROM items LEFT JOIN ctxsim_item_extras USING (dataset, item);

-- Each is stored as a sense key, a synset, or both with a space between.
CREATE OR REPLACE VIEW ctxsim_gold_synsets AS
    SELECT dataset, use_id, CASE WHEN NOT contains(split_part(gold, ' ', -1), '%') THEN split_part(gold, ' ', -1) END AS synset,
        CASE WHEN contains(gold, '%') THEN split_part(gold, ' ', 1) END AS sense_key
    FROM (
        SELECT dataset, use_id, unnest(gold_senses) AS gold
        FROM ctxsim_use_spans JOIN ctxsim_metadata_rows USING (dataset, metadata_id) WHERE gold_senses IS NOT NULL
    );

CREATE OR REPLACE VIEW ctxsim_gold_clusters AS
    SELECT dataset, use_id, gold_cluster AS cluster, key
    FROM ctxsim_use_spans JOIN ctxsim_metadata_rows USING (dataset, metadata_id) LEFT JOIN ctxsim_use_keys USING (dataset, use_id)
    WHERE gold_cluster IS NOT NULL;

CREATE OR REPLACE VIEW ctxsim_gold_changes AS
    SELECT dataset, lemma, pos, group1, group2, change_graded, change_binary FROM ctxsim_change_rows;

CREATE OR REPLACE VIEW ctxsim_ordinal_datasets AS SELECT dataset FROM ctxsim_gold_scales WHERE is_ordinal;

-- A row for each side of each slot. `word` is 1 for the left and 2 for the right.
CREATE OR REPLACE VIEW occurrences AS
    WITH sides AS (
        SELECT dataset, item, slot, unnest([1, 2]) AS word, unnest([left_use, right_use]) AS use_id
        FROM ctxsim_slot_sides
    )
    SELECT dataset, item, slot, word, looked_up AS lemma, pos, text[span_start + 1:span_end] AS form, text, span_start, span_end,
        use_key(spans.lemma, text, span_start, span_end) AS key
    FROM sides JOIN ctxsim_use_spans AS spans USING (dataset, use_id) JOIN ctxsim_texts USING (dataset, text_id)
    ORDER BY dataset, item, slot, word;

-- Each data set's candidate senses. `sense_row` is the sense's id in the data set's FAISS indexes.
CREATE OR REPLACE VIEW senses AS
    WITH words AS (SELECT dataset, looked_up AS lemma, pos, min(use_id) AS first_use FROM ctxsim_use_spans GROUP BY ALL)
    SELECT dataset, (row_number() OVER (PARTITION BY dataset ORDER BY first_use, rank) - 1)::INTEGER AS sense_row,
        lemma, pos, synset, definition, rank, pos_rank
    FROM words JOIN ctxsim_glossaries USING (dataset) JOIN ctxsim_inventory_senses USING (inventory, lemma, pos)
    WHERE rank <= k OR pos_rank BETWEEN 1 AND k
    ORDER BY dataset, sense_row;

-- How the senses of each slot's left word relate to those of its right word.
CREATE OR REPLACE VIEW sense_relations AS
    WITH word_pairs AS (
        SELECT DISTINCT sides.dataset, l.looked_up AS lemma1, l.pos AS pos1, r.looked_up AS lemma2, r.pos AS pos2
        FROM ctxsim_slot_sides AS sides
        JOIN ctxsim_use_spans AS l ON l.dataset = sides.dataset AND l.use_id = left_use
        JOIN ctxsim_use_spans AS r ON r.dataset = sides.dataset AND r.use_id = right_use
    ), sense_pairs AS (
        SELECT DISTINCT word_pairs.dataset, l.synset AS synset1, r.synset AS synset2
        FROM word_pairs
        JOIN senses AS l ON l.dataset = word_pairs.dataset AND l.lemma = lemma1 AND l.pos = pos1
        JOIN senses AS r ON r.dataset = word_pairs.dataset AND r.lemma = lemma2 AND r.pos = pos2
    )
    SELECT dataset, synset1, synset2, relation, value
    FROM sense_pairs JOIN ctxsim_glossaries USING (dataset)
    JOIN ctxsim_inventory_relations USING (inventory, synset1, synset2);

CREATE OR REPLACE VIEW ctxsim_sense_taggers AS SELECT dataset, model, space, note FROM ctxsim_taggers;

-- A use's `if_listed` sum to 1. `listed` is the probability that any of its senses is right.
CREATE OR REPLACE VIEW ctxsim_tags AS
    SELECT dataset, use_id, model, synset, sense_key, definition, tag.probability * listed AS probability, rank, lemma, pos,
        frequency, frequency_rank, similarity, tag.probability AS if_listed, listed, words
    FROM ctxsim_tag_rows AS tag JOIN ctxsim_candidate_rows USING (dataset, sense_row) JOIN ctxsim_taggers USING (dataset);

-- `uses` without the texts, which a query over a million uses need not read.
CREATE OR REPLACE VIEW ctxsim_use_columns AS
    SELECT dataset, use_id, lemma, pos, text_id, span_start, metadata_id, extra
    FROM ctxsim_use_spans JOIN ctxsim_metadata_rows USING (dataset, metadata_id);

CREATE OR REPLACE VIEW ctxsim_sentences AS SELECT dataset, text_id, text FROM ctxsim_texts;

CREATE OR REPLACE VIEW ctxsim_sampled_uses AS SELECT dataset, use_id, weight, document_digest FROM ctxsim_sample_rows;

-- Every set of the user's columns that some use has. A corpus has one for each document.
CREATE OR REPLACE VIEW ctxsim_metadata AS SELECT dataset, metadata_id, extra FROM ctxsim_metadata_rows;

CREATE OR REPLACE VIEW ctxsim_documents AS SELECT dataset, document_id, metadata_id, extra, tokens, digest FROM ctxsim_document_rows;

CREATE OR REPLACE VIEW ctxsim_corpus_sentences AS SELECT dataset, document_number, document, sentence_number, text FROM ctxsim_sentence_rows;

CREATE OR REPLACE VIEW ctxsim_running_text AS SELECT dataset, document_id, text FROM ctxsim_sentence_rows;

CREATE OR REPLACE VIEW ctxsim_corpus_words AS
    SELECT dataset, lemma, found, count(use_id) AS kept
    FROM ctxsim_word_counts LEFT JOIN ctxsim_use_spans USING (dataset, lemma) GROUP BY ALL ORDER BY dataset, lemma;

CREATE OR REPLACE VIEW ctxsim_cluster_models AS SELECT dataset, model, method FROM ctxsim_embedders;

CREATE OR REPLACE VIEW ctxsim_clustered_uses AS SELECT dataset, use_id, lemma, cluster, typicality, key FROM ctxsim_cluster_rows;

CREATE OR REPLACE VIEW ctxsim_use_clusters AS SELECT dataset, use_id, cluster, lemma, typicality, key FROM ctxsim_cluster_rows;
