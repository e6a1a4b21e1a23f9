-- Makes way for schema.sql. What is deleted here is filled again from the index's records and vectors.
DROP TABLE ctxsim_use_rows;
DROP TABLE ctxsim_placers;
DROP TABLE ctxsim_place_rows;

ALTER TABLE ctxsim_candidate_rows ADD COLUMN words VARCHAR;
ALTER TABLE ctxsim_tag_rows ADD COLUMN listed DOUBLE DEFAULT 1;

DELETE FROM datasets;
DELETE FROM items;
DELETE FROM slots;
DELETE FROM ctxsim_texts;
DELETE FROM ctxsim_slot_sides;
DELETE FROM ctxsim_item_extras;
DELETE FROM ctxsim_glossaries;
DELETE FROM ctxsim_change_rows;
DELETE FROM ctxsim_gold_scales;
DELETE FROM ctxsim_word_counts;
