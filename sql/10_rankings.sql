-- The rankings that `ctxsim change` has stored.

-- The values of an option that takes one or several, as text.
CREATE OR REPLACE MACRO option_values(given) AS list_filter(
    CASE WHEN ends_with(typeof(given), ']') THEN try_cast(given AS VARCHAR[]) ELSE [given::VARCHAR] END, lambda value: value IS NOT NULL
);

-- In a form that neither their order nor their case changes.
CREATE OR REPLACE MACRO option_text(given) AS coalesce(array_to_string(
    list_sort(list_distinct(list_transform(option_values(given), lambda value: lower(value)))), chr(31)
), '');

CREATE OR REPLACE MACRO has_headers_alike(of_dataset) AS (
    SELECT count(DISTINCT header) > count(DISTINCT lower(header))
    FROM (SELECT unnest(map_keys(extra)) AS header FROM ctxsim_metadata WHERE dataset = of_dataset)
);

-- What a ranking is stored under. The case of a column's name counts only where it tells two columns apart.
CREATE OR REPLACE MACRO ranking_question(
    of_dataset, by_column, period, splits, of_groups, documents, min_uses, within, of_where, without_phrases, labels, each_pair
) AS md5(concat_ws(
    chr(30), lower(by_column), coalesce(period::INTEGER, 0), option_text(splits), option_text(of_groups), option_text(documents),
    min_uses::INTEGER, option_text(within), option_text(of_where), option_text(without_phrases), labels::BOOLEAN, each_pair::BOOLEAN,
    CASE WHEN has_headers_alike(of_dataset) THEN concat_ws(
        chr(30), by_column, documents, nullif(array_to_string(list_sort(option_values(within)), chr(31)), ''),
        nullif(array_to_string(list_sort(option_values(of_where)), chr(31)), '')
    ) END
));

-- All that a data set's rankings depend on, with all its labels and with only those that correct senses.
-- Raise the number when the method changes.
CREATE OR REPLACE VIEW ctxsim_ranking_sources AS
    SELECT dataset, reads_labels, md5(concat_ws(
        ' ', 2, content_id, embedder.made_from, tagger.made_from, CASE WHEN reads_labels THEN of_all ELSE of_corrections END
    )) AS made_from
    FROM datasets JOIN ctxsim_embedders AS embedder USING (dataset) LEFT JOIN ctxsim_taggers AS tagger USING (dataset)
    LEFT JOIN (
        SELECT dataset, string_agg(made_from, ' ' ORDER BY lemma) AS of_all,
            string_agg(made_from, ' ' ORDER BY lemma) FILTER (corrects_senses) AS of_corrections
        FROM ctxsim_labelled_words GROUP BY dataset
    ) USING (dataset), (VALUES (false), (true)) AS kinds(reads_labels);

CREATE OR REPLACE VIEW ctxsim_current_rankings AS
    FROM ctxsim_rankings SEMI JOIN ctxsim_ranking_sources USING (dataset, reads_labels, made_from);

-- Each of an option's values, as the command line takes it.
CREATE OR REPLACE MACRO option_flags(flag, given) AS array_to_string(
    list_transform(option_values(given), lambda value: ' ' || flag || ' ''' || replace(value, '''', '''\''''') || ''''), ''
);

CREATE OR REPLACE MACRO word_changes(
    of_dataset, by_column, period := NULL, splits := NULL, of_groups := NULL, of_words := NULL, documents := NULL, min_uses := 5,
    within := NULL, within_period := NULL, within_splits := NULL, of_where := NULL, without_phrases := NULL, labels := false,
    each_pair := false
) AS TABLE
    WITH asked_ranking AS MATERIALIZED (
        SELECT coalesce(min(question), error(concat(
            'That ranking is not stored. Run: ctxsim change', option_flags('--dataset', of_dataset), option_flags('--by', by_column),
            ' --period ' || coalesce(period, within_period), option_flags('--split', coalesce(splits, within_splits)),
            option_flags('--group', of_groups), option_flags('--documents', documents),
            option_flags('--within', within), option_flags('--where', of_where),
            option_flags('--without', without_phrases), ' --min-uses ' || nullif(min_uses, 5),
            CASE WHEN labels THEN ' --labels' END, CASE WHEN each_pair THEN ' --each-pair' END
        ))) AS asked
        FROM ctxsim_current_rankings WHERE dataset = known_dataset(of_dataset) AND question = ranking_question(
            of_dataset, by_column, coalesce(period, within_period), coalesce(splits, within_splits), of_groups, documents,
            min_uses, within, of_where, without_phrases, labels, each_pair
        )
    )
    -- The outer join makes sure that the error is reached.
    SELECT ranked.* EXCLUDE (dataset, question, position)
    FROM asked_ranking LEFT JOIN (FROM ctxsim_ranking_rows WHERE dataset = of_dataset) AS ranked ON question = asked
    WHERE CASE WHEN asked IS NOT NULL THEN position IS NOT NULL AND is_among(lemma, of_words) END
    ORDER BY position;
