-- Goes before 00_records.sql on a database in format 2, and shows its tables as today's.

CREATE OR REPLACE VIEW ctxsim_use_spans AS
    SELECT dataset, use_id, line, text_id, use_id AS metadata_id, span_start, span_end, lemma, pos, looked_up
    FROM ctxsim_use_rows;

CREATE OR REPLACE VIEW ctxsim_metadata_rows AS
    SELECT dataset, use_id AS metadata_id, id, extra, gold_senses, gold_cluster FROM ctxsim_use_rows;

CREATE OR REPLACE VIEW ctxsim_embedders AS SELECT dataset, model, method, true AS is_chosen FROM ctxsim_placers;

-- Its vectors are unit ones, and have their senses in them already.
CREATE OR REPLACE VIEW ctxsim_embedding_rows AS
    SELECT dataset, lemma, use_id, place AS embedding, 1::FLOAT AS length, cluster, typicality FROM ctxsim_place_rows;

CREATE OR REPLACE VIEW ctxsim_shift_rows AS
    SELECT dataset, 0 AS sense_row, []::FLOAT[] AS shift FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_sample_rows AS
    SELECT dataset, 0 AS use_id, 1::DOUBLE AS weight, 0::UBIGINT AS document_digest FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_candidate_rows AS SELECT *, NULL::VARCHAR AS words FROM results.main.ctxsim_candidate_rows;

CREATE OR REPLACE VIEW ctxsim_tag_rows AS SELECT *, 1::DOUBLE AS listed FROM results.main.ctxsim_tag_rows;
