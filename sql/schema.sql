-- The tables of results.duckdb. Builds change rows in these alone, so tables that you add are safe.
-- Those named ctxsim_… may change with the format: read them through the views of 00_records.sql.

CREATE TABLE IF NOT EXISTS ctxsim_meta (
    format_version INTEGER NOT NULL,
    views VARCHAR NOT NULL,        -- a digest of the installed views and macros
    manifest VARCHAR NOT NULL,     -- the manifest that the other tables reflect
    seal VARCHAR NOT NULL          -- a fingerprint of each of them, for `ctxsim index verify`
);

CREATE TABLE IF NOT EXISTS datasets (
    dataset VARCHAR PRIMARY KEY,
    lang VARCHAR NOT NULL,
    items INTEGER NOT NULL,
    slots INTEGER NOT NULL,        -- in each item: 1 or 2, and 0 for a data set of single uses
    is_binary BOOLEAN NOT NULL,    -- gold is 0 or 1, as in WiC
    source VARCHAR NOT NULL,
    content_id VARCHAR NOT NULL,   -- changes when anything does
    inputs_id VARCHAR NOT NULL     -- changes when a text or a target does
);

CREATE TABLE IF NOT EXISTS items (
    dataset VARCHAR NOT NULL,
    item INTEGER NOT NULL,         -- from 1, in input order
    line INTEGER NOT NULL,         -- in the source file
    pair VARCHAR NOT NULL,         -- both lemmas, lower-cased and sorted: folds never split a pair
    item_key VARCHAR NOT NULL      -- equal for items with the same texts and targets
);

CREATE TABLE IF NOT EXISTS slots (
    dataset VARCHAR NOT NULL,
    item INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    gold DOUBLE
);

CREATE TABLE IF NOT EXISTS ctxsim_texts (dataset VARCHAR NOT NULL, text_id INTEGER NOT NULL, text VARCHAR NOT NULL);

CREATE TABLE IF NOT EXISTS ctxsim_use_spans (
    dataset VARCHAR NOT NULL,
    use_id INTEGER NOT NULL,       -- from 1, in input order
    line INTEGER NOT NULL,
    text_id INTEGER NOT NULL,
    metadata_id INTEGER NOT NULL,
    span_start INTEGER NOT NULL,   -- in code points from 0, end excluded
    span_end INTEGER NOT NULL,
    lemma VARCHAR NOT NULL,
    pos VARCHAR NOT NULL,          -- n, v, a, r, or empty when unknown
    looked_up VARCHAR NOT NULL,    -- the spelling whose senses it has
    document_number INTEGER,       -- these two are its place in ctxsim_sentence_rows
    sentence_number INTEGER
);

-- What the user's file says about a use. The uses in one document of a corpus share a row.
CREATE TABLE IF NOT EXISTS ctxsim_metadata_rows (
    dataset VARCHAR NOT NULL,
    metadata_id INTEGER NOT NULL,
    id VARCHAR,
    extra MAP(VARCHAR, VARCHAR) NOT NULL,
    gold_senses VARCHAR[],
    gold_cluster INTEGER
);

CREATE TABLE IF NOT EXISTS ctxsim_change_rows (
    dataset VARCHAR NOT NULL,
    lemma VARCHAR NOT NULL,
    pos VARCHAR NOT NULL,
    group1 VARCHAR NOT NULL,
    group2 VARCHAR NOT NULL,
    change_graded DOUBLE,
    change_binary BOOLEAN
);

CREATE TABLE IF NOT EXISTS ctxsim_gold_scales (dataset VARCHAR NOT NULL, is_ordinal BOOLEAN NOT NULL);

-- How often a corpus has each word that was looked for.
CREATE TABLE IF NOT EXISTS ctxsim_word_counts (dataset VARCHAR NOT NULL, lemma VARCHAR NOT NULL, found BIGINT NOT NULL);

-- Every document of a corpus whose words can be counted.
CREATE TABLE IF NOT EXISTS ctxsim_document_rows (
    dataset VARCHAR NOT NULL,
    document_id INTEGER NOT NULL,
    metadata_id INTEGER,           -- of its uses, if it has any
    extra MAP(VARCHAR, VARCHAR) NOT NULL,
    tokens BIGINT NOT NULL,        -- without punctuation
    digest BIGINT NOT NULL         -- of its sentences
);

-- A corpus's whole text.
CREATE TABLE IF NOT EXISTS ctxsim_sentence_rows (
    dataset VARCHAR NOT NULL,
    document_number INTEGER NOT NULL,  -- from 1, in the order of the corpus
    document VARCHAR,                  -- its column `document`, or else `file`
    sentence_number INTEGER NOT NULL,  -- from 1, within the document
    text VARCHAR NOT NULL,
    document_id INTEGER NOT NULL       -- its columns, in ctxsim_document_rows
);

-- Only for the uses of the words that were sampled.
CREATE TABLE IF NOT EXISTS ctxsim_sample_rows (
    dataset VARCHAR NOT NULL,
    use_id INTEGER NOT NULL,
    weight DOUBLE NOT NULL,           -- how many of the corpus's uses it stands for: 0 if it is kept for its label alone
    document_digest UBIGINT NOT NULL  -- of all the word's uses in its document, kept or not
);

CREATE TABLE IF NOT EXISTS ctxsim_slot_sides (
    dataset VARCHAR NOT NULL,
    item INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    left_use INTEGER NOT NULL,
    right_use INTEGER NOT NULL
);

-- Only for the items that have an id or other columns.
CREATE TABLE IF NOT EXISTS ctxsim_item_extras (
    dataset VARCHAR NOT NULL,
    item INTEGER NOT NULL,
    id VARCHAR,
    extra MAP(VARCHAR, VARCHAR) NOT NULL
);

-- A data set has the first k senses of each of its words, from one inventory.
CREATE TABLE IF NOT EXISTS ctxsim_glossaries (dataset VARCHAR NOT NULL, inventory VARCHAR NOT NULL, k INTEGER NOT NULL);

CREATE TABLE IF NOT EXISTS ctxsim_inventory_senses (
    inventory VARCHAR NOT NULL,
    lemma VARCHAR NOT NULL,
    pos VARCHAR NOT NULL,
    synset VARCHAR NOT NULL,
    definition VARCHAR NOT NULL,
    rank INTEGER NOT NULL,         -- in WordNet's order
    pos_rank INTEGER NOT NULL,     -- by frequency within the word's part of speech; 0 outside it
    sense_key VARCHAR,
    frequency INTEGER              -- in the corpus that WordNet counts
);

CREATE TABLE IF NOT EXISTS ctxsim_inventory_relations (
    inventory VARCHAR NOT NULL,
    synset1 VARCHAR NOT NULL,
    synset2 VARCHAR NOT NULL,
    relation VARCHAR NOT NULL,
    value DOUBLE NOT NULL
);

-- The one model that tags a data set's uses with senses.
CREATE TABLE IF NOT EXISTS ctxsim_taggers (
    dataset VARCHAR PRIMARY KEY,
    model VARCHAR NOT NULL,
    space VARCHAR NOT NULL,        -- the digest of its sense space
    note VARCHAR NOT NULL,         -- what is known of its accuracy
    made_from VARCHAR NOT NULL
);

CREATE TABLE IF NOT EXISTS ctxsim_candidate_rows (
    dataset VARCHAR NOT NULL,
    sense_row INTEGER NOT NULL,
    lemma VARCHAR NOT NULL,
    pos VARCHAR NOT NULL,
    synset VARCHAR NOT NULL,
    sense_key VARCHAR,             -- for English
    definition VARCHAR NOT NULL,
    frequency INTEGER NOT NULL,
    frequency_rank INTEGER NOT NULL,
    words VARCHAR                  -- the synset's, in the data set's language
);

CREATE TABLE IF NOT EXISTS ctxsim_tag_rows (
    dataset VARCHAR NOT NULL,
    use_id INTEGER NOT NULL,
    sense_row INTEGER NOT NULL,
    similarity FLOAT NOT NULL,     -- the cosine in the sense space
    probability DOUBLE NOT NULL,   -- if any of the use's candidates is right
    rank INTEGER NOT NULL,
    listed DOUBLE DEFAULT 1        -- the probability that any of them is
);

-- The one model whose embeddings of a data set's uses are clustered, labelled and compared for change.
CREATE TABLE IF NOT EXISTS ctxsim_embedders (
    dataset VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    made_from VARCHAR NOT NULL,
    method VARCHAR NOT NULL
);

-- In the order of the lemmas, so that one word's rows are read alone.
CREATE TABLE IF NOT EXISTS ctxsim_cluster_rows (
    dataset VARCHAR NOT NULL,
    lemma VARCHAR NOT NULL,
    use_id INTEGER NOT NULL,
    cluster INTEGER NOT NULL,      -- within the lemma: from 1, the largest first
    typicality FLOAT NOT NULL,     -- the mean cosine to the cluster's uses
    key VARCHAR NOT NULL           -- its use_key
);

-- A measure as scored on one data set.
CREATE TABLE IF NOT EXISTS measures (
    id INTEGER PRIMARY KEY,
    dataset VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    layer INTEGER NOT NULL,
    method VARCHAR NOT NULL,
    made_from VARCHAR,             -- names the vectors behind it; NULL for a measure that a user added
    UNIQUE (dataset, model, layer, method)
);

CREATE TABLE IF NOT EXISTS scores (
    id INTEGER NOT NULL,
    item INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    sim DOUBLE NOT NULL
);

CREATE TABLE IF NOT EXISTS sense_choices (
    id INTEGER NOT NULL,
    item INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    word INTEGER NOT NULL,
    sense_row INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS system_runs (
    dataset VARCHAR NOT NULL,
    system VARCHAR NOT NULL,
    protocol VARCHAR NOT NULL,     -- no gold, development set, cross-validated or in-sample
    dev_overlap INTEGER NOT NULL,  -- items that were development rows too
    missing_models VARCHAR[] NOT NULL,
    note VARCHAR NOT NULL,
    made_from VARCHAR NOT NULL,
    PRIMARY KEY (dataset, system)
);

CREATE TABLE IF NOT EXISTS system_predictions (
    dataset VARCHAR NOT NULL,
    system VARCHAR NOT NULL,
    item INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    sim DOUBLE NOT NULL,
    change DOUBLE                  -- subtask 1, on the row of slot 2. Voting predicts it apart from sim
);

-- The output of bootstrap() for each run, kept because it takes about a second to compute.
CREATE TABLE IF NOT EXISTS system_intervals (
    dataset VARCHAR NOT NULL,
    system VARCHAR NOT NULL,
    metric VARCHAR NOT NULL,
    value DOUBLE,
    ci_low DOUBLE,
    ci_high DOUBLE,
    n BIGINT NOT NULL,
    resamples INTEGER NOT NULL
);

-- The user's labels are kept twice: here, and in the index's folder `labels`. The higher revision is the newer.
CREATE TABLE IF NOT EXISTS ctxsim_label_revisions (dataset VARCHAR NOT NULL, revision INTEGER NOT NULL);

CREATE TABLE IF NOT EXISTS ctxsim_given_rows (
    dataset VARCHAR NOT NULL,
    lemma VARCHAR NOT NULL,
    label VARCHAR NOT NULL,
    given_to VARCHAR NOT NULL,     -- a use, cluster, sense, definition or example
    key VARCHAR,                   -- of the use, or of one that is typical of the cluster
    "left" VARCHAR,                -- these three are that use's sentence, or the example
    form VARCHAR,
    "right" VARCHAR,
    synset VARCHAR,
    definition VARCHAR,
    embedder VARCHAR,              -- names the model behind the embedding of a definition or an example
    embedding FLOAT[],
    annotator VARCHAR,
    sheet VARCHAR,                 -- a digest of the name of the file that gave it
    is_applied BOOLEAN NOT NULL    -- false while the data set lacks what it was given to
);

-- The labels that uses have had, so that an old sheet cannot bring them back.
CREATE TABLE IF NOT EXISTS ctxsim_replaced_labels (
    dataset VARCHAR NOT NULL,
    lemma VARCHAR NOT NULL,
    key VARCHAR NOT NULL,
    label VARCHAR NOT NULL,
    annotator VARCHAR,
    sheet VARCHAR
);

CREATE TABLE IF NOT EXISTS ctxsim_labelled_words (
    dataset VARCHAR NOT NULL,
    lemma VARCHAR NOT NULL,
    made_from VARCHAR NOT NULL,
    corrects_senses BOOLEAN NOT NULL,     -- its labels are WordNet's senses, and stand in for the tagger's
    rests_on_dictionary BOOLEAN NOT NULL  -- it has entries, and hardly any labelled uses
);

CREATE TABLE IF NOT EXISTS ctxsim_label_rows (
    dataset VARCHAR NOT NULL,
    lemma VARCHAR NOT NULL,
    use_id INTEGER NOT NULL,
    label VARCHAR NOT NULL,
    probability DOUBLE NOT NULL,
    is_given BOOLEAN NOT NULL,
    is_like_none BOOLEAN NOT NULL,
    is_disputed BOOLEAN NOT NULL
);

-- The labelled sentences that were drawn at random.
CREATE TABLE IF NOT EXISTS ctxsim_check_rows (
    dataset VARCHAR NOT NULL,
    lemma VARCHAR NOT NULL,
    use_id INTEGER NOT NULL,
    label VARCHAR NOT NULL,
    held_out VARCHAR NOT NULL,     -- what it would count as, had it no label
    weight DOUBLE NOT NULL
);

-- The runs that an earlier release made and this one cannot. See query/similarity/systems/archive.py.
CREATE TABLE IF NOT EXISTS ctxsim_archived_runs (
    dataset VARCHAR NOT NULL,
    system VARCHAR NOT NULL,
    version VARCHAR NOT NULL,      -- its name once the system is scored anew, such as best-2
    recipe VARCHAR,                -- of a user's own system
    content_id VARCHAR             -- of the data set whose gold its intervals are from
);

-- The rankings of `ctxsim change`, each under its options. 10_rankings.sql says which still hold.
CREATE TABLE IF NOT EXISTS ctxsim_rankings (
    dataset VARCHAR NOT NULL,
    question VARCHAR NOT NULL,
    reads_labels BOOLEAN NOT NULL,
    made_from VARCHAR NOT NULL,
    warnings VARCHAR[] NOT NULL,
    explanations VARCHAR NOT NULL  -- JSON: what the first words gained and lost
);

-- docs/columns.md explains the columns.
CREATE TABLE IF NOT EXISTS ctxsim_ranking_rows (
    dataset VARCHAR NOT NULL, question VARCHAR NOT NULL, position INTEGER NOT NULL,
    lemma VARCHAR NOT NULL, group1 VARCHAR, group2 VARCHAR, change DOUBLE, p DOUBLE, p_adjusted DOUBLE,
    n1 BIGINT, n2 BIGINT, documents1 BIGINT, documents2 BIGINT, pairwise DOUBLE, means DOUBLE,
    senses DOUBLE, senses_p DOUBLE, senses_p_adjusted DOUBLE, clusters DOUBLE, clusters_p DOUBLE, clusters_p_adjusted DOUBLE,
    reason VARCHAR, ci_low DOUBLE, ci_high DOUBLE, found1 BIGINT, found2 BIGINT, pos VARCHAR,
    senses_reason VARCHAR, clusters_reason VARCHAR, model VARCHAR, method VARCHAR, sense_model VARCHAR,
    within_column VARCHAR, within_groups VARCHAR,
    changed_at VARCHAR, changed_at_low VARCHAR, changed_at_high VARCHAR, shape VARCHAR,
    tested VARCHAR, documents_column VARCHAR, narrowed_to VARCHAR, checked VARCHAR
);
