-- Goes first on a database in format 1 or 2, which has no labels.

CREATE OR REPLACE VIEW ctxsim_label_revisions AS SELECT dataset, 0 AS revision FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_given_rows AS
    SELECT dataset, '' AS lemma, '' AS label, '' AS given_to, '' AS key, '' AS "left", '' AS form, '' AS "right",
        '' AS synset, '' AS definition, false AS is_applied
    FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_labelled_words AS
    SELECT dataset, '' AS lemma, 0 AS n, 0 AS commonest, 0 AS hits, '' AS reason FROM datasets WHERE false;

CREATE OR REPLACE VIEW ctxsim_label_rows AS
    SELECT dataset, '' AS lemma, 0 AS use_id, '' AS label, 0::DOUBLE AS probability, false AS is_given,
        false AS is_like_none
    FROM datasets WHERE false;
