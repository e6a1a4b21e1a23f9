-- The uses that change compares, and what each document adds up to.

-- A row for each use in a compared group. `stratum` is its group by the column `within`, and 0 without one.
-- `weight` is how many of the corpus's uses it stands for. `is_copy` marks one whose sentence, or whose whole document,
-- has been counted in its group and stratum already.
-- cells, within_cells: the column_groups of `by_column` and of `within`. The second is not read without `within`.
CREATE OR REPLACE MACRO compared_uses(cells, within_cells, of_dataset, by_column, within, of_groups, of_words, documents) AS TABLE
    WITH strata AS MATERIALIZED (
        SELECT cell AS stratum_cell, position AS stratum FROM query_table(within_cells) WHERE within IS NOT NULL
        QUALIFY CASE WHEN max(position) OVER () <= 200 THEN true
            ELSE error('''' || within || ''' has over 200 values. Compare within a coarser column.') END
    ), placed_uses AS MATERIALIZED (
        SELECT dataset, use_id, lemma, pos, "group", coalesce(stratum, 0) AS stratum, metadata_id, text_id, span_start,
            usual_document, lower(document) AS document, coalesce(weight, 1) AS weight, document_digest
        FROM grouped_uses(cells, of_dataset, by_column, of_words, documents)
        LEFT JOIN strata ON stratum_cell = extra[within::VARCHAR]
        LEFT JOIN ctxsim_sampled_uses USING (dataset, use_id)
        WHERE (within IS NULL OR strata.stratum IS NOT NULL) AND coalesce(ctxsim_sampled_uses.weight, 1) > 0
            AND (of_groups IS NULL OR list_contains(of_groups::VARCHAR[], "group"))
    ), wordings AS (
        -- A reprint may differ in case, spacing and punctuation.
        SELECT text_id, md5_number_lower(regexp_replace(replace(lower(nfc_normalize(text)), ' ', ''), '[\pZ\pP\s]+', '', 'g')) AS wording
        FROM ctxsim_sentences SEMI JOIN placed_uses USING (dataset, text_id) WHERE dataset = of_dataset
    ), worded_uses AS (
        -- Sampling takes other sentences from each copy of a document, so there copies are known by their digest.
        SELECT *, sum(wording::HUGEINT) OVER (PARTITION BY lemma, pos, "group", stratum, document) AS content,
            document_digest IS NOT NULL
                AND usual_document > min(usual_document) OVER (PARTITION BY lemma, "group", stratum, document_digest)
                AS is_in_copy
        FROM (SELECT * REPLACE (coalesce(wording, text_id) AS wording) FROM placed_uses LEFT JOIN wordings USING (text_id))
    )
    -- A repeated sentence stays with one document, which is chosen by its content and not by the order of the rows.
    SELECT use_id, lemma, pos, "group", stratum, metadata_id, document, content, weight,
        is_in_copy OR dense_rank() OVER same_sentence > 1 OR row_number() OVER same_use > 1 AS is_copy
    FROM worded_uses
    WINDOW same_sentence AS (PARTITION BY lemma, pos, "group", stratum, wording ORDER BY is_in_copy, content, document, text_id),
        same_use AS (PARTITION BY lemma, pos, "group", stratum, document, text_id, span_start ORDER BY is_in_copy, use_id);

-- The columns that look like the real unit of the comparison, as the president is where the documents are speeches:
-- each value holds whole documents, and nearly every value lies in one group. Years are no such unit.
-- source: rows of compared_uses
CREATE OR REPLACE MACRO coarser_columns(source, of_dataset) AS TABLE
    WITH document_cells AS MATERIALIZED (
        SELECT DISTINCT "group", document, unnest(map_keys(extra)) AS header, unnest(map_values(extra)) AS cell
        FROM (SELECT DISTINCT "group", document, metadata_id FROM query_table(source))
        JOIN ctxsim_metadata USING (metadata_id) WHERE dataset = of_dataset
    ), value_sizes AS (
        SELECT header, cell, count(DISTINCT "group") AS groups, count(DISTINCT document) AS documents
        FROM document_cells WHERE cell <> '' GROUP BY ALL
    ), column_sizes AS (
        SELECT header, count(DISTINCT "group") AS all_groups, count(DISTINCT document) AS all_documents
        FROM document_cells WHERE cell <> '' GROUP BY ALL
    )
    SELECT header, count(*) AS kinds, all_documents AS documents FROM value_sizes JOIN column_sizes USING (header)
    GROUP BY header, all_groups, all_documents
    HAVING sum(value_sizes.documents) = all_documents AND avg((groups > 1)::INTEGER) <= 0.1
        AND all_groups > 1 AND kinds > all_groups AND kinds <= 0.9 * all_documents
        AND NOT bool_and(coalesce(is_year(number_or_year(cell)), false))
    ORDER BY kinds, header;

-- Of a list of {vector, weight}. Here and in the tests of change, lambdas within one row are several times faster than
-- joins, which copy a list for every row that it meets.
CREATE OR REPLACE MACRO weighted_sum(terms) AS
    list_transform(range(1, len(terms[1].vector) + 1), lambda dimension: list_dot_product(
        list_transform(terms, lambda term: term.vector[dimension]::DOUBLE), list_transform(terms, lambda term: term.weight::DOUBLE)
    ));

-- A unit is the uses of one word in one document, group and stratum.
-- How much of each sense, and of each cluster, a unit has. `squares` sums each use's squared probability.
-- source(use_id, lemma, pos, unit, weight)
CREATE OR REPLACE MACRO unit_shares(source, of_dataset, of_words, labels) AS TABLE
    SELECT unit, lemma, pos, kind, feature, sum(weight * probability) AS amount,
        sum(weight * probability * probability) AS squares, sum(weight * weight * probability) AS weight_squares
    FROM query_table(source) JOIN (
        SELECT use_id, 'senses' AS kind, sense AS feature, probability FROM sense_probabilities(of_dataset, labels)
        UNION ALL
        SELECT use_id, 'clusters', cluster::VARCHAR, 1 FROM ctxsim_clustered_uses
        WHERE dataset = of_dataset AND is_among(lemma, of_words)
    ) USING (use_id)
    GROUP BY ALL;

-- The weighted sum of each unit's vectors, of three kinds: its embeddings, its senses and its clusters.
-- `size` and `weight_squares` sum the uses' weights and their squares, and `use_squares` their squared lengths.
-- source(use_id, lemma, pos, unit, weight); shares: its unit_shares
CREATE OR REPLACE MACRO unit_vectors(source, shares, of_dataset, of_words) AS TABLE
    WITH embedded_uses AS MATERIALIZED (
        SELECT use_id, lemma, unit, weight, embedding, weight / length::DOUBLE AS factor
        FROM ctxsim_clustered_uses JOIN query_table(source) USING (use_id, lemma)
        WHERE dataset = of_dataset AND is_among(lemma, of_words)
    ), shift_weights AS MATERIALIZED (
        SELECT lemma, unit, sense_row, sum(probability * factor) AS amount
        FROM ctxsim_use_tags JOIN embedded_uses USING (use_id) SEMI JOIN ctxsim_sense_shifts USING (dataset, sense_row)
        WHERE dataset = of_dataset GROUP BY ALL
    ), word_senses AS MATERIALIZED (
        SELECT lemma, list(sense_row ORDER BY sense_row) AS sense_rows, list(shift ORDER BY sense_row) AS shifts
        FROM (SELECT DISTINCT lemma, sense_row FROM shift_weights) JOIN ctxsim_sense_shifts USING (sense_row)
        WHERE dataset = of_dataset GROUP BY lemma
    ), shift_matrices AS (
        SELECT lemma, list_transform(range(1, len(shifts[1]) + 1), lambda dimension:
            list_transform(shifts, lambda shift: shift[dimension]::DOUBLE)) AS matrix
        FROM word_senses
    ), unit_weights AS (
        SELECT lemma, list({unit: unit, amounts: list_transform(sense_rows, lambda sense_row: coalesce(amounts[sense_row], 0))}) AS units
        FROM (SELECT lemma, unit, map_from_entries(list((sense_row, amount))) AS amounts FROM shift_weights GROUP BY ALL)
        JOIN (SELECT lemma, sense_rows FROM word_senses) USING (lemma) GROUP BY lemma
    ), unit_shifts AS (
        SELECT unnest(list_transform(units, lambda weighted: {
            unit: weighted.unit, shift: list_transform(matrix, lambda of_senses: list_dot_product(of_senses, weighted.amounts))
        }), max_depth := 2)
        FROM unit_weights JOIN shift_matrices USING (lemma)
    ), unit_embeddings AS (
        SELECT unit, size, weight_squares, weighted_sum(terms) AS embedding FROM (
            SELECT unit, list({vector: embedding, weight: factor}) AS terms, sum(weight) AS size, sum(weight * weight) AS weight_squares
            FROM embedded_uses GROUP BY unit
        )
    ), share_scales AS (
        -- As in a chi-square test, a rare sense counts for more. The constant keeps the rarest from deciding it.
        SELECT lemma, pos, kind, feature,
            1 / (sum(amount) / sum(sum(amount)) OVER (PARTITION BY lemma, pos, kind) + 0.05) AS scale
        FROM query_table(shares) GROUP BY lemma, pos, kind, feature
    )
    SELECT unit, 'embedding' AS kind,
        CASE WHEN shift IS NULL THEN embedding ELSE list_transform(embedding, lambda amount, n: amount + shift[n]) END AS vector,
        size, weight_squares, size AS use_squares
    FROM unit_embeddings LEFT JOIN unit_shifts USING (unit)
    UNION ALL
    SELECT unit, kind, list(coalesce(amount, 0) * sqrt(scale) ORDER BY feature), sum(amount), sum(weight_squares),
        sum(squares * scale)
    FROM (SELECT DISTINCT unit, lemma, pos, kind FROM query_table(shares)) JOIN share_scales USING (lemma, pos, kind)
    LEFT JOIN query_table(shares) USING (unit, lemma, pos, kind, feature) GROUP BY unit, kind;
