-- Stands in for 00_records.sql on a database in format 1, where occurrences, senses and sense_relations are tables.

-- Uses are numbered as a migration numbers them.
CREATE OR REPLACE VIEW ctxsim_numbered_occurrences AS
    WITH partnered AS (
        SELECT own.*, CASE WHEN own.text = other.text THEN [other.span_start, other.span_end] END AS partner
        FROM occurrences AS own JOIN occurrences AS other USING (dataset, item, slot) WHERE own.word <> other.word
    ), located AS (
        SELECT *, min([item, slot, word]) OVER same_use AS first_position FROM partnered
        WINDOW same_use AS (PARTITION BY dataset, text, span_start, span_end, lemma, pos, partner)
    )
    SELECT *, (dense_rank() OVER (PARTITION BY dataset ORDER BY first_position))::INTEGER AS use_id FROM located;

CREATE OR REPLACE VIEW ctxsim_uses AS
    SELECT dataset, use_id, NULL::VARCHAR AS id, lemma, pos, form, text, span_start, span_end,
        MAP {}::MAP(VARCHAR, VARCHAR) AS extra, line
    FROM ctxsim_numbered_occurrences JOIN items USING (dataset, item) WHERE first_position = [item, slot, word];

CREATE OR REPLACE VIEW ctxsim_slot_uses AS
    SELECT dataset, item, slot, max(use_id) FILTER (word = 1) AS left_use, max(use_id) FILTER (word = 2) AS right_use,
        gold
    FROM ctxsim_numbered_occurrences JOIN slots USING (dataset, item, slot) GROUP BY ALL;

CREATE OR REPLACE VIEW ctxsim_item_columns AS
    SELECT dataset, item, NULL::VARCHAR AS id, MAP {}::MAP(VARCHAR, VARCHAR) AS extra FROM items;

-- Format 1 has none of these.
CREATE OR REPLACE VIEW ctxsim_gold_synsets AS
    SELECT dataset, 0 AS use_id, '' AS synset, '' AS sense_key FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_gold_clusters AS SELECT dataset, 0 AS use_id, 0 AS cluster FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_gold_changes AS
    SELECT dataset, '' AS lemma, '' AS pos, '' AS group1, '' AS group2, 0::DOUBLE AS change_graded,
        false AS change_binary
    FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_ordinal_datasets AS SELECT dataset FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_sense_taggers AS
    SELECT dataset, '' AS model, '' AS space, '' AS note FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_tags AS
    SELECT dataset, 0 AS use_id, '' AS model, '' AS synset, '' AS sense_key, '' AS definition, 0::DOUBLE AS probability,
        0 AS rank, '' AS lemma, '' AS pos, 0 AS frequency, 0 AS frequency_rank, 0::FLOAT AS similarity,
        0::DOUBLE AS if_listed, 0::DOUBLE AS listed, '' AS words
    FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_use_columns AS
    SELECT dataset, use_id, lemma, pos, use_id AS text_id, span_start, use_id AS metadata_id, extra FROM ctxsim_uses;

CREATE OR REPLACE VIEW ctxsim_sentences AS SELECT dataset, use_id AS text_id, text FROM ctxsim_uses;

CREATE OR REPLACE VIEW ctxsim_sampled_uses AS
    SELECT dataset, 0 AS use_id, 1::DOUBLE AS weight, 0::UBIGINT AS document_digest FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_corpus_words AS
    SELECT dataset, '' AS lemma, 0::BIGINT AS found, 0::BIGINT AS kept FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_cluster_models AS SELECT dataset, '' AS model, '' AS method FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_use_clusters AS
    SELECT dataset, 0 AS use_id, 0 AS cluster, '' AS lemma, 0::FLOAT AS typicality FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_use_embeddings AS
    SELECT dataset, 0 AS use_id, '' AS lemma, 0 AS cluster, []::SMALLINT[] AS embedding, 1::FLOAT AS length
    FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_use_tags AS
    SELECT dataset, 0 AS use_id, 0 AS sense_row, 0::DOUBLE AS probability FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_sense_shifts AS
    SELECT dataset, 0 AS sense_row, []::FLOAT[] AS shift FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_metadata AS SELECT dataset, use_id AS metadata_id, extra FROM ctxsim_uses;
