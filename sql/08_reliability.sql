-- How far labels can be trusted: predicted ones by the random checks, and given ones by the annotators' agreement.

-- A word `is_checked` from ten checks on, unless no use is predicted. `checked` says so in words.
CREATE OR REPLACE VIEW ctxsim_checked_words AS
    SELECT dataset, lemma, corrects_senses, rests_on_dictionary, coalesce(drawn, 0) AS checks, has_predictions AND checks >= 10 AS is_checked,
        CASE WHEN NOT has_predictions THEN 'all labelled' WHEN is_checked THEN checks || ' random checks' ELSE 'unchecked' END AS checked
    FROM ctxsim_labelled_words
    JOIN (SELECT dataset, lemma, NOT bool_and(is_given) AS has_predictions FROM ctxsim_label_rows GROUP BY ALL) USING (dataset, lemma)
    LEFT JOIN (SELECT dataset, lemma, count(*) AS drawn FROM ctxsim_check_rows GROUP BY ALL) USING (dataset, lemma);

-- The words whose labels count in the shares of senses or, with `labels`, of labels.
CREATE OR REPLACE MACRO checked_words(of_dataset, labels) AS TABLE
    FROM ctxsim_checked_words WHERE dataset = of_dataset AND (labels OR corrects_senses);

-- Wilson's, with a correction for continuity. Without it, one miss in ten checks would rule out an accuracy of 99%.
CREATE OR REPLACE MACRO checked_bound(share, n, side) AS within_0_and_1(wilson_bound(within_0_and_1(share + side / (2 * n)), n, side));

-- `size` is how many checks of equal weight they are worth.
CREATE OR REPLACE VIEW ctxsim_label_scores AS
    WITH of_labels AS (
        SELECT dataset, lemma, sum(weight) AS found, sum(weight ^ 2) AS squares, sum(weight * (label = held_out)::INTEGER) AS hits
        FROM ctxsim_check_rows GROUP BY dataset, lemma, label
    ), of_words AS (
        SELECT dataset, lemma, sum(hits) / sum(found) AS accuracy, max(found) / sum(found) AS baseline, sum(found) ^ 2 / sum(squares) AS size
        FROM of_labels SEMI JOIN (FROM ctxsim_checked_words WHERE checks >= 10) USING (dataset, lemma) GROUP BY dataset, lemma
    )
    SELECT dataset, lemma, accuracy, checked_bound(accuracy, size, -1) AS ci_low, checked_bound(accuracy, size, 1) AS ci_high,
        baseline, checks AS n,
        CASE WHEN accuracy IS NULL THEN checks || ' of the 10 random checks that an accuracy takes' END AS reason
    FROM ctxsim_checked_words LEFT JOIN of_words USING (dataset, lemma) ORDER BY dataset, lemma;

-- Of the `n` checks that have a label, so many would have been `found`. A label that no check has gets no recall.
CREATE OR REPLACE VIEW ctxsim_label_recalls AS
    SELECT dataset, lemma, label, recall, checked_bound(recall, size, -1) AS ci_low, checked_bound(recall, size, 1) AS ci_high,
        coalesce(hits, 0) AS found, coalesce(drawn, 0) AS n
    FROM (SELECT DISTINCT dataset, lemma, label FROM ctxsim_given_rows WHERE is_applied)
    SEMI JOIN (FROM ctxsim_checked_words WHERE checks >= 10) USING (dataset, lemma)
    LEFT JOIN (
        SELECT dataset, lemma, label, sum(weight * (label = held_out)::INTEGER) / sum(weight) AS recall,
            sum(weight) ^ 2 / sum(weight ^ 2) AS size, count(*) FILTER (label = held_out) AS hits, count(*) AS drawn
        FROM ctxsim_check_rows GROUP BY dataset, lemma, label
    ) USING (dataset, lemma, label)
    ORDER BY dataset, lemma, n DESC, label;

-- Krippendorff's nominal alpha, over the `n` sentences that several annotators have labelled. A label that settles a
-- dispute was given in sight of theirs, and is left out. The interval is Wilson's, of the observed disagreement.
CREATE OR REPLACE VIEW ctxsim_label_agreement AS
    WITH votes AS (
        SELECT dataset, lemma, key, label, count(*) AS times, sum(count(*)) OVER (PARTITION BY dataset, lemma, key) AS annotators
        FROM ctxsim_given_rows WHERE given_to = 'use' AND annotator IS DISTINCT FROM 'settled'
        GROUP BY dataset, lemma, key, label QUALIFY annotators > 1
    ), observed AS (
        SELECT dataset, lemma, count(DISTINCT key) AS n, sum(times * (annotators - times) / (annotators - 1)) / sum(times) AS disagreement
        FROM votes GROUP BY dataset, lemma
    ), expected AS (
        SELECT dataset, lemma, nullif((sum(total) ^ 2 - sum(total ^ 2)) / (sum(total) * (sum(total) - 1)), 0) AS by_chance
        FROM (SELECT dataset, lemma, sum(times) AS total FROM votes GROUP BY dataset, lemma, label) GROUP BY dataset, lemma
    )
    SELECT dataset, lemma, 1 - disagreement / by_chance AS alpha,
        CASE WHEN alpha IS NOT NULL THEN greatest(1 - wilson_bound(disagreement, n, 1) / by_chance, -1) END AS ci_low,
        1 - within_0_and_1(wilson_bound(disagreement, n, -1)) / by_chance AS ci_high, n
    FROM observed JOIN expected USING (dataset, lemma) ORDER BY dataset, lemma;
