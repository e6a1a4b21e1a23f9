-- The uses that change compares, and what each document adds up to.

-- A row for each use in a compared group. `stratum` is its group by the column `within`, and 0 without one.
-- `weight` is how many of the corpus's uses it stands for. `is_copy` marks one whose sentence, or whose whole document,
-- has been counted in its group and stratum already.
CREATE OR REPLACE MACRO compared_uses(
    of_dataset, by_column, period, splits, of_groups, of_words, documents, within, within_period, within_splits
) AS TABLE
    WITH strata AS MATERIALIZED (
        SELECT cell AS stratum_cell, position AS stratum
        FROM column_groups(of_dataset, within::VARCHAR, period := within_period, splits := within_splits)
        QUALIFY CASE WHEN max(position) OVER () <= 200 THEN true
            ELSE error('''' || within || ''' has over 200 values. Compare within a coarser column.') END
    ), placed_uses AS MATERIALIZED (
        SELECT dataset, use_id, lemma, pos, "group", coalesce(stratum, 0) AS stratum, metadata_id, text_id, span_start,
            usual_document, lower(document) AS document, coalesce(weight, 1) AS weight, document_digest
        FROM grouped_uses(of_dataset, by_column, period, splits, of_words, documents)
        LEFT JOIN strata ON stratum_cell = extra[within::VARCHAR]
        LEFT JOIN ctxsim_sampled_uses USING (dataset, use_id)
        WHERE (within IS NULL OR strata.stratum IS NOT NULL)
            AND (of_groups IS NULL OR list_contains(of_groups::VARCHAR[], "group"))
    ), wordings AS (
        -- A reprint may differ in case, spacing and punctuation.
        SELECT text_id, md5_number_lower(regexp_replace(lower(nfc_normalize(text)), '[\pZ\pP\s]+', '', 'g')) AS wording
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

CREATE OR REPLACE MACRO vector_sum(vector) AS
    list_reduce(list(vector), lambda one, other: list_transform(list_zip(one, other), lambda both_: both_[1] + both_[2]));

-- A unit is the uses of one word in one document, group and stratum.
-- How much of each sense, and of each cluster, a unit has. `squares` sums each use's squared part.
-- source(use_id, lemma, pos, unit, weight)
CREATE OR REPLACE MACRO unit_shares(source, of_dataset, of_words) AS TABLE
    SELECT unit, lemma, pos, kind, feature, sum(weight * part) AS amount, sum(weight * part * part) AS squares,
        sum(weight * weight * part) AS weight_squares
    FROM query_table(source) JOIN (
        SELECT use_id, 'senses' AS kind, synset AS feature, probability AS part FROM ctxsim_use_senses
        WHERE dataset = of_dataset
        UNION ALL
        SELECT use_id, 'clusters', cluster::VARCHAR, 1 FROM ctxsim_use_clusters
        WHERE dataset = of_dataset AND (of_words IS NULL OR list_contains(of_words::VARCHAR[], lemma))
    ) USING (use_id)
    GROUP BY ALL;

-- The weighted sum of each unit's vectors, of three kinds: its embeddings, its senses and its clusters.
-- `size` and `weight_squares` sum the uses' weights and their squares, and `use_squares` their squared lengths.
-- source(use_id, lemma, pos, unit, weight); shares: its unit_shares
CREATE OR REPLACE MACRO unit_vectors(source, shares, of_dataset, of_words) AS TABLE
    WITH embedded_uses AS MATERIALIZED (
        SELECT use_id, lemma, unit, weight, embedding, weight / length::DOUBLE AS factor
        FROM ctxsim_use_embeddings JOIN query_table(source) USING (use_id, lemma)
        WHERE dataset = of_dataset AND (of_words IS NULL OR list_contains(of_words::VARCHAR[], lemma))
    ), shift_weights AS MATERIALIZED (
        SELECT lemma, unit, sense_row, sum(probability * factor) AS amount
        FROM ctxsim_use_tags JOIN embedded_uses USING (use_id) SEMI JOIN ctxsim_sense_shifts USING (dataset, sense_row)
        WHERE dataset = of_dataset GROUP BY ALL
    ), word_senses AS MATERIALIZED (SELECT DISTINCT lemma, sense_row FROM shift_weights),
    shift_matrices AS (
        SELECT lemma, list(of_senses ORDER BY dimension) AS matrix
        FROM (
            SELECT lemma, dimension, list(amount::DOUBLE ORDER BY sense_row) AS of_senses
            FROM (
                SELECT lemma, sense_row, unnest(shift) AS amount, generate_subscripts(shift, 1) AS dimension
                FROM word_senses JOIN ctxsim_sense_shifts USING (sense_row) WHERE dataset = of_dataset
            )
            GROUP BY lemma, dimension
        )
        GROUP BY lemma
    ), unit_weights AS (
        SELECT lemma, unit, list(coalesce(amount, 0) ORDER BY sense_row) AS weights
        FROM (SELECT DISTINCT lemma, unit FROM shift_weights) JOIN word_senses USING (lemma)
        LEFT JOIN shift_weights USING (lemma, unit, sense_row) GROUP BY lemma, unit
    ), embedding_parts AS (
        SELECT unit, weight, list_transform(embedding, lambda amount: amount * factor) AS part FROM embedded_uses
        UNION ALL
        SELECT unit, 0, list_transform(matrix, lambda of_senses: list_dot_product(of_senses, weights))
        FROM unit_weights JOIN shift_matrices USING (lemma)
    ), share_scales AS (
        -- As in a chi-square test, a rare sense counts for more. The constant keeps the rarest from deciding it.
        SELECT lemma, pos, kind, feature,
            1 / (sum(amount) / sum(sum(amount)) OVER (PARTITION BY lemma, pos, kind) + 0.05) AS scale
        FROM query_table(shares) GROUP BY lemma, pos, kind, feature
    )
    SELECT unit, 'embedding' AS kind, vector_sum(part) AS vector, sum(weight) AS size,
        sum(weight * weight) AS weight_squares, sum(weight) AS use_squares
    FROM embedding_parts GROUP BY unit
    UNION ALL
    SELECT unit, kind, list(coalesce(amount, 0) * sqrt(scale) ORDER BY feature), sum(amount), sum(weight_squares),
        sum(squares * scale)
    FROM (SELECT DISTINCT unit, lemma, pos, kind FROM query_table(shares)) JOIN share_scales USING (lemma, pos, kind)
    LEFT JOIN query_table(shares) USING (unit, lemma, pos, kind, feature) GROUP BY unit, kind;
