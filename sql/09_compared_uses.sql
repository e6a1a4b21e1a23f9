-- The uses that change and shares count, and which of them are separate evidence.

-- Each set of the user's columns that has a value in `by_column`, with its group and that group's position (`place`).
-- With no column, all are in the group `all`. `usual_document` is NULL where each text is its own.
-- cells: the column's column_groups
CREATE OR REPLACE MACRO grouped_metadata(cells, of_dataset, by_column, of_groups) AS TABLE
    WITH document_headers AS MATERIALIZED (
        SELECT header_like(of_dataset, 'document') AS document_header, header_like(of_dataset, 'file') AS file_header
    )
    SELECT metadata_id, extra, coalesce("group", 'all') AS "group", position AS place, moment,
        coalesce(nullif(trim(extra[document_header]), ''), nullif(extra[file_header], '')) AS usual_document,
        CASE WHEN nullif(trim(extra[document_header]), '') IS NOT NULL THEN document_header
            WHEN extra[file_header] <> '' THEN file_header END AS usual_header
    FROM ctxsim_metadata JOIN query_table(cells) ON coalesce(cell, '') = coalesce(extra[by_column::VARCHAR], ''), document_headers
    WHERE dataset = of_dataset AND (of_groups IS NULL OR list_contains(of_groups::VARCHAR[], "group"));

-- The columns that could be the unit of evidence, as the president is where the documents are speeches: the coarsest first.
-- Nearly every value keeps to one group or, in a series, to one stretch of it, and holds whole documents if they do too.
-- Years are no such unit, and nor is another name for the groups. One that has too few values is not `is_enough`.
-- source: rows of grouped_metadata
CREATE OR REPLACE MACRO evidence_columns(source, of_dataset) AS TABLE
    WITH all_rows AS MATERIALIZED (
        SELECT count(*) AS all_size, count(DISTINCT "group") AS all_groups, count(DISTINCT moment) AS all_moments,
            var_pop(moment) AS all_spread, count(DISTINCT usual_document) AS all_documents,
            count(DISTINCT (usual_document, "group")) <= 1.1 * count(DISTINCT usual_document) AS do_documents_keep,
            (SELECT count(*) FROM ctxsim_sentences WHERE dataset = of_dataset) AS all_texts
        FROM query_table(source)
    ), value_sizes AS (
        SELECT header, plain_cell(cell) AS value, count(*) AS size, count(DISTINCT "group") AS groups,
            var_pop(moment) AS spread, count(DISTINCT usual_document) AS documents
        FROM (
            SELECT "group", moment, usual_document, unnest(map_keys(extra)) AS header, unnest(map_values(extra)) AS cell
            FROM query_table(source)
        )
        WHERE known_cell(cell) IS NOT NULL GROUP BY ALL
    ), column_sizes AS (
        SELECT header, count(*) AS named, sum(size) AS filled, sum(documents) AS held, sum(size * spread) / sum(size) AS spread,
            sum(CASE WHEN groups > 1 THEN size ELSE 0 END) / sum(size) AS astride
        FROM value_sizes GROUP BY header
        HAVING NOT (bool_and(coalesce(is_year(number_or_year(value)), false)) AND may_be_years(header, min(number_or_year(value))))
    )
    SELECT header, (named + all_size - filled)::BIGINT AS kinds,
        kinds >= 8 AND (all_moments >= 16 OR kinds >= 2 * all_groups) AS is_enough
    FROM column_sizes, all_rows
    WHERE coalesce(spread <= 0.1 * all_spread, astride <= 0.1) AND NOT coalesce(spread = 0 AND named <= all_moments, false)
        AND (all_moments >= 16 OR named > all_groups)
        AND CASE WHEN do_documents_keep THEN held + all_size - filled <= 1.1 * all_documents AND kinds < all_documents
            ELSE kinds <= 0.9 * all_texts END
    ORDER BY kinds, header;

-- Adds `document`: the value of the column `documents` or, with none, of the first of evidence_columns that is enough.
-- It is NULL where each text is its own, as with 'text'.
-- source: rows of grouped_metadata
CREATE OR REPLACE MACRO with_documents(source, of_dataset, documents) AS TABLE
    WITH chosen_unit AS MATERIALIZED (
        SELECT coalesce(documents::VARCHAR, first(header ORDER BY kinds, header)) AS unit
        FROM evidence_columns(source, of_dataset) WHERE is_enough
    )
    SELECT placed.*, coalesce(unit, min(usual_header) OVER (), 'text') AS documents_column,
        CASE WHEN unit IS NULL THEN usual_document
            WHEN unit = 'text' THEN known_cell(extra[unit])
            WHEN bool_or(map_contains(extra, unit)) OVER () THEN coalesce(known_cell(extra[unit]), usual_document)
            ELSE error('No use has a column ''' || unit || '''. See: SELECT map_keys(extra) FROM uses') END AS document
    FROM query_table(source) AS placed, chosen_unit;

CREATE OR REPLACE MACRO use_groups(of_dataset, by_column, period := NULL, splits := NULL, of_words := NULL, documents := NULL)
AS TABLE
    WITH grouped_cells AS MATERIALIZED (FROM column_groups(of_dataset, by_column, period := period, splits := splits)),
    grouped_rows AS MATERIALIZED (FROM grouped_metadata('grouped_cells', of_dataset, by_column, NULL))
    SELECT use_id, lemma, "group", place, coalesce(document, 'text ' || text_id) AS document, key
    FROM word_uses(of_dataset, of_words) JOIN with_documents('grouped_rows', of_dataset, documents) USING (metadata_id)
    LEFT JOIN ctxsim_use_keys USING (dataset, use_id);

-- A number for each text that is the same for its reprints, which may differ in case, spacing and punctuation.
-- uses(text_id)
CREATE OR REPLACE MACRO wordings(uses, of_dataset) AS TABLE
    SELECT text_id, md5_number_lower(regexp_replace(replace(lower(nfc_normalize(text)), ' ', ''), '[\pZ\pP\s]+', '', 'g')) AS wording
    FROM ctxsim_sentences SEMI JOIN query_table(uses) USING (text_id) WHERE dataset = of_dataset;

-- A row for each use in a compared group. `document` is a number, and `content` one that renaming does not change.
-- `weight` is how many of the corpus's uses it stands for. `is_copy` marks one whose sentence, or whose whole document,
-- has been counted in its group already.
-- uses: rows of word_uses; metadata: rows of with_documents; texts: rows of wordings
CREATE OR REPLACE MACRO compared_uses(uses, metadata, texts) AS TABLE
    WITH numbered_documents AS MATERIALIZED (
        -- In the order of their names, and after the numbers of the texts.
        SELECT metadata_id, "group", CASE WHEN "group" = '' THEN moment END AS moment,
            CASE WHEN usual_document IS NOT NULL THEN 4294967296 + dense_rank() OVER (ORDER BY usual_document) END AS usual_document,
            CASE WHEN document IS NOT NULL THEN 4294967296 + dense_rank() OVER (ORDER BY plain_cell(document)) END AS document
        FROM query_table(metadata)
    ), worded_uses AS MATERIALIZED (
        SELECT use_id, lemma, pos, "group", moment, metadata_id, text_id, span_start, wording, document_digest,
            coalesce(usual_document, text_id) AS usual_document, coalesce(document, text_id) AS document,
            coalesce(weight, 1) AS weight
        FROM query_table(uses) JOIN numbered_documents USING (metadata_id) JOIN query_table(texts) USING (text_id)
        LEFT JOIN ctxsim_sampled_uses USING (dataset, use_id) WHERE coalesce(weight, 1) > 0
    ), document_contents AS MATERIALIZED (
        SELECT lemma, pos, document, sum(wording >> 24)::BIGINT AS content FROM worded_uses GROUP BY ALL
    ), first_documents AS (
        -- Sampling takes other sentences from each copy of a document, so there copies are known by their digest.
        SELECT lemma, "group", document_digest, min(usual_document) AS first_document FROM worded_uses
        WHERE document_digest IS NOT NULL GROUP BY ALL
    ), known_uses AS MATERIALIZED (
        SELECT *, coalesce(usual_document > first_document, false) AS is_in_copy
        FROM worded_uses JOIN document_contents USING (lemma, pos, document)
        LEFT JOIN first_documents USING (lemma, "group", document_digest)
    ), repeats AS (
        -- A repeated sentence stays with a document chosen by its content. In a series with no groups, that is among the earliest.
        SELECT use_id AS repeated FROM known_uses
        SEMI JOIN (SELECT lemma, wording FROM worded_uses GROUP BY ALL HAVING count(*) > 1) USING (lemma, wording)
        WINDOW same_sentence AS (PARTITION BY lemma, pos, "group", wording ORDER BY is_in_copy, moment, content, document, text_id),
            same_use AS (PARTITION BY lemma, pos, "group", document, text_id, span_start ORDER BY is_in_copy, moment, use_id)
        QUALIFY dense_rank() OVER same_sentence > 1 OR row_number() OVER same_use > 1
    )
    SELECT use_id, lemma, pos, "group", metadata_id, document, content, weight, is_in_copy OR repeated IS NOT NULL AS is_copy
    FROM known_uses LEFT JOIN repeats ON repeated = use_id;
