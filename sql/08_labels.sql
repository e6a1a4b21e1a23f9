-- The user's own labels, and the concordance that she gives them in.

CREATE OR REPLACE MACRO with_marks(before, form, after) AS before || '<b>' || form || '</b>' || after;

-- Taking the plain spaces out first is three times as fast.
CREATE OR REPLACE MACRO without_spaces(text) AS regexp_replace(replace(nfc_normalize(text), ' ', ''), '[\pZ\s]+', '', 'g');

-- A key begins with its word's, so that it can be looked for without reading the other words. The letter keeps a
-- spreadsheet from taking it for a number.
CREATE OR REPLACE MACRO word_key(lemma) AS 'k' || md5(lower(nfc_normalize(lemma)))[:3];

-- Stored labels hang on keys, so this must never change. It is blind to spacing, and to where a long context is cut.
CREATE OR REPLACE MACRO use_key(lemma, before, form, after) AS word_key(lemma) || md5(concat_ws(
    ' ', lower(nfc_normalize(lemma)), right(without_spaces(before), 200), without_spaces(form), left(without_spaces(after), 200)
))[:11];

CREATE OR REPLACE VIEW ctxsim_keyed_uses AS
    SELECT dataset, use_id, lemma, pos, text[:span_start] AS "left", form, text[span_end + 1:] AS "right",
        use_key(lemma, "left", form, "right") AS key, id, extra
    FROM ctxsim_uses;

CREATE OR REPLACE VIEW ctxsim_given_labels AS
    SELECT dataset, key, lemma, "left", form, "right", label, given_to, synset, definition, is_applied FROM ctxsim_given_rows;

CREATE OR REPLACE VIEW ctxsim_use_labels AS
    SELECT dataset, use_id, label, probability, is_given, is_like_none, lemma FROM ctxsim_label_rows;

-- What a use counts as in shares.
CREATE OR REPLACE MACRO counted_label(label, is_like_none) AS CASE WHEN is_like_none THEN '(like none)' ELSE label END;

CREATE OR REPLACE VIEW ctxsim_label_scores AS
    SELECT dataset, lemma, hits / n AS accuracy, within_0_and_1(wilson_bound(accuracy, n, -1)) AS ci_low,
        within_0_and_1(wilson_bound(accuracy, n, 1)) AS ci_high, CASE WHEN hits IS NOT NULL THEN commonest / n END AS baseline,
        n, reason
    FROM ctxsim_labelled_words SEMI JOIN ctxsim_use_labels USING (dataset, lemma) ORDER BY dataset, lemma;

-- `label` has only what the user gave, so that handing the rows back makes no prediction her own.
CREATE OR REPLACE VIEW ctxsim_concordance AS
    SELECT dataset, use_id, key, lemma, "left", form, "right", sense, tag.probability, cluster,
        CASE WHEN is_given THEN own.label END AS label, counted_label(own.label, is_like_none) AS predicted,
        own.probability AS predicted_probability, definition, pos, id, extra, words AS sense_words
    FROM ctxsim_keyed_uses
    LEFT JOIN (
        SELECT dataset, use_id, synset AS sense, probability, with_words(words, definition) AS definition, words
        FROM ctxsim_tags WHERE rank = 1
    ) AS tag USING (dataset, use_id)
    LEFT JOIN ctxsim_use_clusters USING (dataset, use_id, lemma)
    LEFT JOIN ctxsim_use_labels AS own USING (dataset, use_id, lemma);

-- Each use's part in each of WordNet's senses or, with `labels`, in each of the user's own.
-- `with_none` gives the senses that the wordnet lacks their part. Otherwise it is shared out among the listed ones.
CREATE OR REPLACE MACRO sense_parts(of_dataset, labels, with_none := false) AS TABLE
    SELECT use_id, synset AS sense, with_words(words, definition) AS definition, CASE WHEN with_none THEN probability ELSE if_listed END AS part
    FROM ctxsim_tags WHERE dataset = of_dataset AND NOT labels
    UNION ALL
    SELECT use_id, '(none of these)', NULL, probability FROM ctxsim_none_of_these
    WHERE dataset = of_dataset AND with_none AND NOT labels AND probability > 0
    UNION ALL
    SELECT use_id, counted_label(label, is_like_none), NULL, 1 FROM ctxsim_use_labels WHERE dataset = of_dataset AND labels;
