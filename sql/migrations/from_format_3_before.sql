-- Makes way for schema.sql. The embeddings are in shards by now, and the clusters are made again from them.
DROP TABLE ctxsim_embedders;
DROP TABLE ctxsim_embedding_rows;
DROP TABLE ctxsim_shift_rows;
