-- Makes way for schema.sql. The tables that describe data sets are filled again from the index's records.
DROP TABLE occurrences;
DROP TABLE senses;
DROP TABLE sense_relations;
DROP TABLE datasets;
DROP TABLE items;
DROP TABLE slots;

-- These gain keys or columns.
CREATE TEMP TABLE earlier_measures AS FROM measures;
CREATE TEMP TABLE earlier_runs AS FROM system_runs;
CREATE TEMP TABLE earlier_meta AS FROM ctxsim_meta;
DROP TABLE measures;
DROP TABLE system_runs;
DROP TABLE ctxsim_meta;
