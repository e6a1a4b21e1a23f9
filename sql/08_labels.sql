-- The user's own labels, and the concordance that she gives them in.

CREATE OR REPLACE MACRO with_marks(before, form, after) AS before || '<b>' || form || '</b>' || after;

CREATE OR REPLACE VIEW ctxsim_keyed_uses AS
    SELECT dataset, use_id, lemma, pos, text[:span_start] AS "left", form, text[span_end + 1:] AS "right", key, id, extra,
        document_number, sentence_number
    FROM ctxsim_uses;

CREATE OR REPLACE VIEW ctxsim_given_labels AS
    SELECT dataset, key, lemma, "left", form, "right", label, given_to, synset, definition, is_applied, annotator FROM ctxsim_given_rows;

CREATE OR REPLACE VIEW ctxsim_use_labels AS
    SELECT dataset, use_id, label, probability, is_given, is_like_none, lemma, key, is_disputed, held_out IS NOT NULL AS is_check
    FROM ctxsim_label_rows LEFT JOIN ctxsim_clustered_uses USING (dataset, use_id, lemma)
    LEFT JOIN (SELECT dataset, use_id, held_out FROM ctxsim_check_rows) USING (dataset, use_id);

-- What a use counts as in shares.
CREATE OR REPLACE MACRO counted_label(label, is_like_none) AS CASE WHEN is_like_none THEN '(like none)' ELSE label END;

-- The uses of the words whose labels are WordNet's senses. These stand in for the tagger's.
CREATE OR REPLACE VIEW ctxsim_corrected_senses AS
    SELECT dataset, use_id, sense, probability, is_given, definition, words
    FROM (
        SELECT *, counted_label(label, is_like_none) AS sense FROM ctxsim_label_rows
        SEMI JOIN (FROM ctxsim_labelled_words WHERE corrects_senses) USING (dataset, lemma)
    ) LEFT JOIN (
        SELECT dataset, synset AS sense, min(with_words(words, definition)) AS definition, min(words) AS words
        FROM ctxsim_candidate_rows GROUP BY ALL
    ) USING (dataset, sense);

CREATE OR REPLACE VIEW ctxsim_likeliest_senses AS
    SELECT dataset, use_id, synset AS sense, probability, false AS is_given, with_words(words, definition) AS definition, words
    FROM ctxsim_tags ANTI JOIN ctxsim_corrected_senses USING (dataset, use_id) WHERE rank = 1
    UNION ALL
    FROM ctxsim_corrected_senses;

-- The three ways to sort uses: by sense or, with `labels` or `clusters`, by those. Each is a column of the concordance.
CREATE OR REPLACE MACRO use_categories(of_dataset, labels, clusters) AS TABLE
    SELECT use_id, sense AS category, definition, is_given FROM ctxsim_likeliest_senses
    WHERE dataset = of_dataset AND NOT labels AND NOT clusters
    UNION ALL
    SELECT use_id, counted_label(label, is_like_none), NULL, is_given FROM ctxsim_label_rows WHERE dataset = of_dataset AND labels
    UNION ALL
    SELECT use_id, 'cluster ' || cluster, NULL, false FROM ctxsim_clustered_uses WHERE dataset = of_dataset AND clusters;

-- `label` has only what the user gave, so that handing the rows back makes no prediction her own.
-- `stored_label` is a copy of it, by which `ctxsim label` tells the cells that she has changed. It is - for one taken back.
CREATE OR REPLACE VIEW ctxsim_concordance AS
    SELECT dataset, use_id, key, lemma, "left", form, "right", sense, tag.probability, cluster,
        CASE WHEN labelled.is_given THEN labelled.label END AS label, counted_label(labelled.label, is_like_none) AS predicted,
        labelled.probability AS predicted_probability, definition, pos, id, extra, words AS sense_words,
        taggers.model AS sense_model, embedders.model AS cluster_model, coalesce(weight, 1) AS weight,
        coalesce(is_disputed, false) AS is_disputed,
        CASE WHEN labelled.is_given THEN labelled.label WHEN was_labelled AND is_disputed IS NOT true THEN '-' END AS stored_label,
        document_number, sentence_number
    FROM ctxsim_keyed_uses
    LEFT JOIN ctxsim_likeliest_senses AS tag USING (dataset, use_id)
    LEFT JOIN (SELECT dataset, use_id, lemma, cluster FROM ctxsim_clustered_uses) USING (dataset, use_id, lemma)
    LEFT JOIN ctxsim_label_rows AS labelled USING (dataset, use_id, lemma)
    LEFT JOIN ctxsim_sampled_uses USING (dataset, use_id)
    LEFT JOIN (SELECT DISTINCT dataset, key, true AS was_labelled FROM ctxsim_replaced_labels) USING (dataset, key)
    LEFT JOIN ctxsim_sense_taggers AS taggers USING (dataset)
    LEFT JOIN ctxsim_cluster_models AS embedders USING (dataset);
