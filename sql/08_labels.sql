-- The user's own labels, and the concordance that she gives them in.

CREATE OR REPLACE MACRO with_marks(before, form, after) AS before || '<b>' || form || '</b>' || after;

CREATE OR REPLACE VIEW ctxsim_keyed_uses AS
    SELECT dataset, use_id, lemma, pos, text[:span_start] AS "left", form, text[span_end + 1:] AS "right", key, id, extra
    FROM ctxsim_uses;

CREATE OR REPLACE VIEW ctxsim_given_labels AS
    SELECT dataset, key, lemma, "left", form, "right", label, given_to, synset, definition, is_applied FROM ctxsim_given_rows;

CREATE OR REPLACE VIEW ctxsim_use_labels AS
    SELECT dataset, use_id, label, probability, is_given, is_like_none, lemma, key
    FROM ctxsim_label_rows LEFT JOIN ctxsim_clustered_uses USING (dataset, use_id, lemma);

-- What a use counts as in shares.
CREATE OR REPLACE MACRO counted_label(label, is_like_none) AS CASE WHEN is_like_none THEN '(like none)' ELSE label END;

CREATE OR REPLACE VIEW ctxsim_label_scores AS
    SELECT dataset, lemma, hits / n AS accuracy, within_0_and_1(wilson_bound(accuracy, n, -1)) AS ci_low,
        within_0_and_1(wilson_bound(accuracy, n, 1)) AS ci_high, CASE WHEN hits IS NOT NULL THEN commonest / n END AS baseline,
        n, reason
    FROM ctxsim_labelled_words SEMI JOIN ctxsim_label_rows USING (dataset, lemma) ORDER BY dataset, lemma;

-- `label` has only what the user gave, so that handing the rows back makes no prediction her own.
CREATE OR REPLACE VIEW ctxsim_concordance AS
    SELECT dataset, use_id, key, lemma, "left", form, "right", sense, tag.probability, cluster,
        CASE WHEN is_given THEN labelled.label END AS label, counted_label(labelled.label, is_like_none) AS predicted,
        labelled.probability AS predicted_probability, definition, pos, id, extra, words AS sense_words,
        taggers.model AS sense_model, embedders.model AS cluster_model
    FROM ctxsim_keyed_uses
    LEFT JOIN (
        SELECT dataset, use_id, synset AS sense, probability, with_words(words, definition) AS definition, words
        FROM ctxsim_tags WHERE rank = 1
    ) AS tag USING (dataset, use_id)
    LEFT JOIN (SELECT dataset, use_id, lemma, cluster FROM ctxsim_clustered_uses) USING (dataset, use_id, lemma)
    LEFT JOIN ctxsim_label_rows AS labelled USING (dataset, use_id, lemma)
    LEFT JOIN ctxsim_sense_taggers AS taggers USING (dataset)
    LEFT JOIN ctxsim_cluster_models AS embedders USING (dataset);

-- Each use's probability of each of WordNet's senses or, with `labels`, of each of the user's own.
-- `with_none` gives the senses that the wordnet lacks their probability. Otherwise it is shared out among the listed ones.
CREATE OR REPLACE MACRO sense_probabilities(of_dataset, labels, with_none := false) AS TABLE
    SELECT use_id, synset AS sense, with_words(words, definition) AS definition,
        CASE WHEN with_none THEN probability ELSE if_listed END AS probability
    FROM ctxsim_tags WHERE dataset = of_dataset AND NOT labels
    UNION ALL
    SELECT use_id, '(none of these)', NULL, 1 - listed FROM ctxsim_tags
    WHERE dataset = of_dataset AND with_none AND NOT labels AND rank = 1 AND listed < 1
    UNION ALL
    SELECT use_id, counted_label(label, is_like_none), NULL, 1 FROM ctxsim_label_rows WHERE dataset = of_dataset AND labels;
