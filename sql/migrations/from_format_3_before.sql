-- Makes way for schema.sql. The embeddings are in shards by now, and the clusters are made again from them.
DROP TABLE ctxsim_embedders;
DROP TABLE ctxsim_embedding_rows;
DROP TABLE ctxsim_shift_rows;

ALTER TABLE ctxsim_use_spans ADD COLUMN document_number INTEGER;
ALTER TABLE ctxsim_use_spans ADD COLUMN sentence_number INTEGER;

-- The given labels come back in from_format_3_after.sql, and the other uses are labelled again.
ALTER TABLE ctxsim_given_rows RENAME TO ctxsim_earlier_given_rows;
DROP TABLE ctxsim_labelled_words;
DROP TABLE ctxsim_label_rows;
