-- The tables of results.duckdb. Builds change rows in these alone, so tables that you add are safe.

-- One row: the format version, a digest of the installed views, and the manifest that the other tables reflect.
CREATE TABLE ctxsim_meta (format_version INTEGER NOT NULL, views VARCHAR NOT NULL, manifest VARCHAR NOT NULL);

CREATE TABLE datasets (
    dataset VARCHAR NOT NULL,
    lang VARCHAR NOT NULL,
    items INTEGER NOT NULL,
    slots INTEGER NOT NULL,        -- in each item: 1 or 2
    is_binary BOOLEAN NOT NULL,    -- gold is 0 or 1, as in WiC
    source VARCHAR NOT NULL,
    content_id VARCHAR NOT NULL,   -- changes when anything does
    inputs_id VARCHAR NOT NULL     -- changes when a text or a target does
);

CREATE TABLE items (
    dataset VARCHAR NOT NULL,
    item INTEGER NOT NULL,         -- from 1, in input order
    line INTEGER NOT NULL,         -- in the source file
    pair VARCHAR NOT NULL,         -- both lemmas, lower-cased and sorted: folds never split a pair
    item_key VARCHAR NOT NULL      -- equal for items with the same texts and targets
);

CREATE TABLE slots (dataset VARCHAR NOT NULL, item INTEGER NOT NULL, slot INTEGER NOT NULL, gold DOUBLE);

CREATE TABLE occurrences (
    dataset VARCHAR NOT NULL,
    item INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    word INTEGER NOT NULL,         -- 1 or 2
    lemma VARCHAR NOT NULL,
    pos VARCHAR NOT NULL,          -- n, v, a, r, or empty when unknown
    form VARCHAR NOT NULL,
    text VARCHAR NOT NULL,
    span_start INTEGER NOT NULL,   -- in code points from 0, end excluded
    span_end INTEGER NOT NULL
);

CREATE TABLE senses (
    dataset VARCHAR NOT NULL,
    sense_row INTEGER NOT NULL,    -- its id in the data set's FAISS indexes
    lemma VARCHAR NOT NULL,
    pos VARCHAR NOT NULL,
    synset VARCHAR NOT NULL,
    definition VARCHAR NOT NULL,
    rank INTEGER NOT NULL,         -- in WordNet's order
    pos_rank INTEGER NOT NULL      -- by frequency within the word's part of speech; 0 outside it
);

CREATE TABLE sense_relations (
    dataset VARCHAR NOT NULL,
    synset1 VARCHAR NOT NULL,
    synset2 VARCHAR NOT NULL,
    relation VARCHAR NOT NULL,
    value DOUBLE NOT NULL
);

-- A measure as scored on one data set.
CREATE TABLE measures (
    id INTEGER NOT NULL,
    dataset VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    layer INTEGER NOT NULL,
    method VARCHAR NOT NULL,
    made_from VARCHAR              -- names the vectors behind it; NULL for a measure that a user added
);

CREATE TABLE scores (id INTEGER NOT NULL, item INTEGER NOT NULL, slot INTEGER NOT NULL, sim DOUBLE NOT NULL);

CREATE TABLE sense_choices (
    id INTEGER NOT NULL,
    item INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    word INTEGER NOT NULL,
    sense_row INTEGER NOT NULL
);

CREATE TABLE system_runs (
    dataset VARCHAR NOT NULL,
    system VARCHAR NOT NULL,
    protocol VARCHAR NOT NULL,     -- no gold, development set, cross-validated or in-sample
    dev_overlap INTEGER NOT NULL,  -- items that were development rows too
    missing_models VARCHAR[] NOT NULL,
    note VARCHAR NOT NULL,
    made_from VARCHAR NOT NULL
);

CREATE TABLE system_predictions (
    dataset VARCHAR NOT NULL,
    system VARCHAR NOT NULL,
    item INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    sim DOUBLE NOT NULL,
    change DOUBLE                  -- subtask 1, on the row of slot 2. Voting predicts it apart from sim
);

-- The output of bootstrap() for each run, kept because it takes about a second to compute.
CREATE TABLE system_intervals (
    dataset VARCHAR NOT NULL,
    system VARCHAR NOT NULL,
    metric VARCHAR NOT NULL,
    value DOUBLE,
    ci_low DOUBLE,
    ci_high DOUBLE,
    n BIGINT NOT NULL,
    resamples INTEGER NOT NULL
);
