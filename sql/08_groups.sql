-- A data set's uses in groups, by one of the user's own columns.

-- A date counts as its year.
CREATE OR REPLACE MACRO number_or_year(cell) AS
    CASE WHEN regexp_matches(cell, '^\d{4}[-/.]\d{1,2}[-/.]\d|^\d{4}-(0[1-9]|1[0-2])$') THEN try_cast(cell[:4] AS DOUBLE)
        WHEN regexp_matches(cell, '^\d{1,2}[-/.]\d{1,2}[-/.]\d{4}$') THEN try_cast(cell[-4:] AS DOUBLE)
        WHEN regexp_full_match(cell, '-?\d+(\.\d+)?') THEN try_cast(cell AS DOUBLE) END;

-- The group of each value of a column. `position` orders the groups, and `is_series` says that the order has a meaning.
-- Whole numbers fall into periods of `period`, or into those that begin at `splits`. With neither, more than six
-- different years fall into the shortest round periods of which there are at most six.
CREATE OR REPLACE MACRO column_groups(of_dataset, by_column, period := NULL, splits := NULL) AS TABLE
    WITH group_cells AS (
        SELECT cell, number_or_year(trim(cell)) AS number
        FROM (SELECT DISTINCT extra[by_column] AS cell FROM ctxsim_metadata WHERE dataset = known_dataset(of_dataset))
        WHERE lower(trim(cell)) NOT IN ('', 'na', 'n/a', 'nan', 'null')
    ), group_range AS (
        SELECT min(number) AS lowest, max(number) AS highest, count(number) = count(*) AS is_series,
            is_series AND bool_and(number = round(number)) AS is_whole,
            is_whole AND lowest >= 1000 AND highest < 2200 AND count(*) > 6 AS is_years,
            any_value(cell) FILTER (number IS NULL OR number <> round(number)) AS stray,
            count(DISTINCT number) FILTER (number BETWEEN 1000 AND 2199) > greatest(6, count(*) / 2) AS is_mostly_years,
            CASE WHEN count(*) = 0
                THEN error('No use has a column ''' || by_column || '''. See: SELECT map_keys(extra) FROM uses')
                WHEN period IS NOT NULL AND (splits IS NOT NULL OR period < 1 OR period <> round(period))
                THEN error('Give either a period, as a whole number from 1, or splits.')
                WHEN (period IS NOT NULL OR splits IS NOT NULL OR is_mostly_years) AND NOT is_whole
                THEN error('Periods need years or whole numbers, and ''' || by_column || ''' has ''' || stray
                    || '''. Correct it, or leave that cell empty.')
                WHEN is_years AND splits IS NULL THEN coalesce(period, list_filter(
                    [1, 2, 5, 10, 20, 25, 50, 100, 200, 500], lambda step: floor(highest / step) - floor(lowest / step) < 6
                )[1])
                ELSE period END AS width
        FROM group_cells
    ), group_periods AS (
        SELECT cell, number, is_series,
            CASE WHEN width IS NOT NULL THEN greatest(lowest, floor(number / width) * width)
                WHEN splits IS NOT NULL THEN greatest(lowest, list_max(list_filter(splits::INTEGER[], lambda s: s <= number)))
            END::BIGINT AS opens,
            CASE WHEN width IS NOT NULL THEN least(highest, floor(number / width) * width + width - 1)
                ELSE least(highest, list_min(list_filter(splits::INTEGER[], lambda s: s > number)) - 1)
            END::BIGINT AS closes
        FROM group_range LEFT JOIN group_cells ON true
    ), group_names AS (
        SELECT cell, is_series, CASE WHEN is_series THEN coalesce(opens, number) END AS start,
            CASE WHEN opens IS NULL THEN trim(cell) WHEN opens = closes THEN opens::VARCHAR
                ELSE opens || '-' || closes END AS "group"
        FROM group_periods
    )
    SELECT cell, "group", dense_rank() OVER (ORDER BY start, "group") AS position, is_series FROM group_names;

-- Each use that has a value in the column, with its group, that group's position (`place`) and its document.
-- `documents` names the column whose equal values are one document; 'text' makes each text its own.
CREATE OR REPLACE MACRO use_groups(of_dataset, by_column, period := NULL, splits := NULL, of_words := NULL, documents := NULL)
AS TABLE
    SELECT use_id, lemma, "group", position AS place,
        coalesce(
            nullif(CASE WHEN documents IS NULL THEN coalesce(nullif(extra['document'], ''), extra['file'])
                WHEN documents = 'text' OR map_contains(extra, documents) THEN extra[documents::VARCHAR]
                ELSE error('A use has no column ''' || documents || '''. See: SELECT map_keys(extra) FROM uses') END, ''),
            'text ' || text_id
        ) AS document
    FROM ctxsim_use_columns
    JOIN column_groups(of_dataset, by_column, period := period, splits := splits) ON cell = extra[by_column]
    WHERE dataset = of_dataset AND (of_words IS NULL OR list_contains(of_words::VARCHAR[], lemma));

-- Neighbours in a series, and otherwise all pairs. `of_groups` keeps only those.
CREATE OR REPLACE MACRO group_pairs(of_dataset, by_column, period, splits, of_groups) AS TABLE
    WITH all_groups AS (
        SELECT DISTINCT "group", position, is_series FROM column_groups(of_dataset, by_column, period := period, splits := splits)
    ), kept_groups AS (
        SELECT "group", is_series, row_number() OVER (ORDER BY position) AS position, count(*) OVER () AS kept FROM all_groups
        WHERE of_groups IS NULL OR list_contains(of_groups::VARCHAR[], "group")
    ), checked_groups AS (
        SELECT CASE
            WHEN stray IS NOT NULL THEN error('No group named ''' || stray || '''. Available: ' || names || '.')
            WHEN kept < 2 THEN error('Change takes two groups or more, and there is one. Available: ' || names || '.')
            WHEN kept > 20 AND NOT is_series
                THEN error(kept || ' groups make too many pairs. Name up to 20 of them, or group by another column.')
            ELSE true END AS is_sound
        FROM (
            SELECT array_to_string(list("group" ORDER BY position)[:20], ', ') AS names, bool_and(is_series) AS is_series,
                (SELECT count(*) FROM kept_groups) AS kept,
                (SELECT min(one) FROM unnest(of_groups::VARCHAR[]) AS asked(one) ANTI JOIN all_groups ON one = "group") AS stray
            FROM all_groups
        )
    )
    SELECT one."group" AS group1, other."group" AS group2, row_number() OVER (ORDER BY one.position, other.position) AS pair
    FROM checked_groups
    LEFT JOIN (
        kept_groups AS one JOIN kept_groups AS other
            ON other.position > one.position AND (other.position = one.position + 1 OR NOT one.is_series)
    ) ON true
    WHERE is_sound;
