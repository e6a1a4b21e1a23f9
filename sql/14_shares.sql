-- How much of a word each sense, label or cluster has in each group. docs/statistics.md explains the intervals.

-- A row for each word, group and category, with the share of the concordance's sentences that it has (`listed`), and the
-- share that is `predicted` and not given. `effective_size` is how many independent uses the documents are worth (Korn and
-- Graubard 1998). A rare sense hides how much documents differ, so the variance is at least what the intraclass
-- correlation of all the word's senses and groups implies.
-- source: rows of compared_uses, with those of use_categories
CREATE OR REPLACE MACRO listed_shares(source) AS TABLE
    WITH word_categories AS MATERIALIZED (
        SELECT lemma, pos, category, min(definition) AS definition FROM query_table(source) GROUP BY lemma, pos, category
    ), document_sizes AS MATERIALIZED (
        SELECT lemma, pos, "group", document, count(*) AS uses, sum(weight) AS size, sum(weight ^ 2) AS weight_squares,
            size / sum(size) OVER (PARTITION BY lemma, pos, "group") AS leverage
        FROM query_table(source) GROUP BY lemma, pos, "group", document
    ), document_shares AS (
        SELECT *, coalesce(amount, 0) / size AS document_share,
            sum(leverage * document_share) OVER (PARTITION BY lemma, pos, "group", category) AS share
        FROM document_sizes JOIN word_categories USING (lemma, pos) LEFT JOIN (
            SELECT lemma, pos, "group", document, category, sum(weight) AS amount, sum(weight) FILTER (NOT is_given) AS not_given
            FROM query_table(source) GROUP BY ALL
        ) USING (lemma, pos, "group", document, category)
    ), share_variances AS (
        -- Times `spread`, `apart` is the share's variance if all uses were independent, and `together` if each document
        -- had one sense throughout.
        SELECT lemma, pos, "group", category, sum(size) AS total, coalesce(sum(amount), 0) / total AS listed,
            coalesce(sum(not_given), 0) / total AS predicted, sum(uses)::BIGINT AS n, count(*) AS documents,
            greatest(listed * (1 - listed), 0) AS spread,
            sum((leverage * (document_share - share)) ^ 2 / greatest(1 - leverage, 1e-9) ^ 2) AS variance,
            sum(weight_squares) / total ^ 2 AS apart, sum(leverage ^ 2) AS together
        FROM document_shares GROUP BY lemma, pos, "group", category
    ), share_correlations AS (
        -- `correlation` is the intraclass correlation. Where there is little `evidence`, it is shrunk towards 1.
        SELECT *, sum(spread / together) FILTER (documents > 1) OVER word AS evidence,
            sum(variance - spread * apart) FILTER (documents > 1) OVER word
                / nullif(sum(spread * (together - apart)) FILTER (documents > 1) OVER word, 0) AS estimate,
            (evidence * least(greatest(estimate, 0), 1) + 0.2) / (evidence + 0.2) AS correlation
        FROM share_variances WINDOW word AS (PARTITION BY lemma, pos)
    )
    SELECT lemma, pos, "group", category, definition, total, listed, predicted, n, documents,
        CASE WHEN documents > 2 THEN (1.959964 / t_975(greatest(1 / together - 1, 2))) ^ 2 / least(
            greatest(CASE WHEN spread > 1e-12 THEN variance / spread END, apart + (together - apart) * correlation), together
        ) END AS effective_size
    FROM share_correlations JOIN word_categories USING (lemma, pos, category);

-- What each of a checked word's checks is `worth` in each of its groups. The group's own count whole. The others are
-- worth less together, the more mistakes there are, for a group may have mistakes of its own. `trust` is how many right
-- checks each prediction is credited with beforehand.
-- source: rows of compared_uses
CREATE OR REPLACE MACRO group_checks(source, of_dataset, labels) AS TABLE
    WITH word_checks AS (
        SELECT lemma, use_id, label, held_out, weight,
            least((count(*) FILTER (label = held_out) OVER word + 0.1) / (count(*) FILTER (label <> held_out) OVER word + 1), 15) AS odds
        FROM ctxsim_check_rows SEMI JOIN (FROM checked_words(of_dataset, labels) WHERE is_checked) USING (dataset, lemma)
        WINDOW word AS (PARTITION BY lemma)
    ), placed_checks AS (
        SELECT lemma, pos, "group", label, held_out, odds, is_own, (sum(weight) OVER same) ^ 2 / sum(weight ^ 2) OVER same AS size,
            weight / sum(weight) OVER same AS part
        FROM (SELECT DISTINCT lemma, pos, "group" FROM query_table(source)) JOIN word_checks USING (lemma)
        LEFT JOIN (SELECT lemma, pos, "group", use_id, true AS is_own FROM query_table(source)) USING (lemma, pos, "group", use_id)
        WINDOW same AS (PARTITION BY lemma, pos, "group", is_own)
    )
    SELECT lemma, pos, "group", label, held_out, odds / 3 AS trust,
        part * CASE WHEN is_own THEN size ELSE 1 / (1 / size + 1 / odds) END AS worth
    FROM placed_checks;

-- Prediction-powered inference (Angelopoulos et al. 2023), stratified by the prediction. A category loses as much of its
-- predicted uses as the checks show to be another's, and gains those of the others that are its own. Only one that has
-- sentences in the group can gain. `below` and `above` are the squared margins of `correction`, from Wilson's intervals.
-- listed: rows of listed_shares; checks: rows of group_checks
CREATE OR REPLACE MACRO share_corrections(listed, checks) AS TABLE
    WITH strata AS MATERIALIZED (
        SELECT lemma, pos, "group", category, shares.listed > 0 AS has_sentences, predicted,
            greatest(sum(predicted) OVER (PARTITION BY lemma, pos, "group") - predicted, 0) AS other,
            coalesce(own_worth, 0) + trust AS own_size, all_worth - coalesce(own_worth, 0) + trust AS other_size
        FROM query_table(listed) AS shares
        JOIN (SELECT lemma, pos, "group", trust, sum(worth) AS all_worth FROM query_table(checks) GROUP BY ALL) USING (lemma, pos, "group")
        LEFT JOIN (SELECT lemma, pos, "group", held_out AS category, sum(worth) AS own_worth FROM query_table(checks) GROUP BY ALL)
            USING (lemma, pos, "group", category)
    ), moves AS (
        SELECT lemma, pos, "group", unnest([held_out, label]) AS category, unnest([false, true]) AS is_gain,
            predicted * worth / own_size AS amount
        FROM query_table(checks) JOIN (SELECT *, category AS held_out FROM strata) USING (lemma, pos, "group", held_out)
        SEMI JOIN (SELECT *, category AS label FROM strata WHERE has_sentences) USING (lemma, pos, "group", label)
        WHERE label <> held_out
    ), rates AS (
        SELECT *, least(coalesce(lost / nullif(predicted, 0), 0), 1) AS loss, least(coalesce(gained / nullif(other, 0), 0), 1) AS gain
        FROM strata LEFT JOIN (
            SELECT lemma, pos, "group", category, sum(amount) FILTER (is_gain) AS gained, sum(amount) FILTER (NOT is_gain) AS lost
            FROM moves GROUP BY ALL
        ) USING (lemma, pos, "group", category)
    )
    SELECT lemma, pos, "group", category, other * gain - predicted * loss AS correction,
        (predicted * (wilson_bound(loss, own_size, 1) - loss)) ^ 2 + (other * (gain - wilson_bound(gain, other_size, -1))) ^ 2 AS below,
        (predicted * (loss - wilson_bound(loss, own_size, -1))) ^ 2 + (other * (wilson_bound(gain, other_size, 1) - gain)) ^ 2 AS above
    FROM rates;

-- The margins of the documents and of the checks are added in quadrature, as in the method MOVER.
-- source: rows of compared_uses
CREATE OR REPLACE MACRO shares_by_group(source, of_dataset, labels, clusters) AS TABLE
    WITH sorted_uses AS MATERIALIZED (
        FROM query_table(source) JOIN use_categories(of_dataset, labels, clusters) USING (use_id) WHERE NOT is_copy
    ), sorted_shares AS MATERIALIZED (FROM listed_shares('sorted_uses')),
    -- Were this materialized, DuckDB 1.2 would give no shares at all where it is empty.
    sorted_checks AS (FROM group_checks('sorted_uses', of_dataset, labels) WHERE NOT clusters),
    corrected_shares AS (
        SELECT *, within_0_and_1(listed + coalesce(correction, 0)) AS share
        FROM sorted_shares LEFT JOIN share_corrections('sorted_shares', 'sorted_checks') USING (lemma, pos, "group", category)
    ), bounded_shares AS (
        SELECT lemma, pos, "group", category, share,
            within_0_and_1(share - sqrt((share - wilson_bound(share, effective_size, -1)) ^ 2 + coalesce(below, 0))) AS ci_low,
            within_0_and_1(share + sqrt((wilson_bound(share, effective_size, 1) - share) ^ 2 + coalesce(above, 0))) AS ci_high,
            n, documents, definition, total, listed, CASE WHEN NOT clusters THEN coalesce(checked, 'unchecked') END AS checked
        FROM corrected_shares LEFT JOIN (SELECT lemma, checked FROM checked_words(of_dataset, labels)) USING (lemma)
    )
    FROM computed_once('sorted_uses, sorted_shares', 'bounded_shares');
