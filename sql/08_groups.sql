-- A data set's uses in groups, by one of the user's own columns.

-- The group of each value of a column. `position` orders the groups, and `is_series` says that the order has a meaning.
-- Whole numbers fall into periods of `period`, or into those that begin at `splits`. With neither, more than six
-- different years fall into the shortest round periods of which there are at most six, and the dates of a single
-- year into months or days. A period runs from `opens` to `closes`.
-- `moment` places the cell itself in a series: by its day, month or year, whichever is the longest that gives 16 steps.
CREATE OR REPLACE MACRO column_groups(of_dataset, by_column, period := NULL, splits := NULL) AS TABLE
    WITH group_cells AS MATERIALIZED (
        FROM column_cells(of_dataset, by_column, coalesce(period <= 200, list_max(splits::INTEGER[]) < 2200, true))
    ), group_range AS (
        SELECT min(number) AS lowest, max(number) AS highest, count(number) = count(*) AS is_series,
            is_series AND bool_and(number = round(number)) AS is_whole, period IS NOT NULL OR splits IS NOT NULL AS is_cut,
            count(DISTINCT number) FILTER (is_year(number)) > greatest(6, count(DISTINCT coalesce(number::VARCHAR, plain)) / 2)
                AND NOT bool_and(is_period) AND may_be_years(by_column, min(number) FILTER (is_year(number))) AS is_years,
            min(cell) FILTER (number IS NULL OR number <> round(number)) AS stray,
            min(cell) FILTER (number >= 2200 OR (number < 1 AND period IS NULL AND splits IS NULL)) AS stray_year,
            CASE WHEN is_cut OR count(date) < count(*) THEN NULL
                WHEN bool_and(is_month) AND max(date) - min(date) < 730 THEN 'month'
                WHEN lowest = highest AND bool_or(is_ambiguous) THEN error(
                    'In ''' || by_column || ''', ''' || min(cell) FILTER (is_ambiguous)
                        || ''' may have the day or the month first. Write dates as 1999-12-31.')
                WHEN lowest = highest THEN CASE WHEN min(month(date)) = max(month(date)) THEN 'day' ELSE 'month' END END AS unit,
            CASE WHEN count(date) < count(*) OR highest - lowest >= 15 OR bool_or(is_ambiguous) THEN NULL
                WHEN bool_or(is_month) OR date_diff('month', min(date), max(date)) >= 15 THEN 'month' ELSE 'day' END AS fine_unit,
            CASE WHEN count(*) = 0 AND by_column IS NOT NULL
                THEN error('No use has a column ''' || by_column || '''. See: SELECT map_keys(extra) FROM uses')
                WHEN period IS NOT NULL AND (splits IS NOT NULL OR period < 1 OR period <> round(period))
                THEN error('Give either a period, as a whole number from 1, or splits.')
                WHEN (is_cut OR is_years) AND NOT is_whole
                THEN error('Periods need years or whole numbers, and ''' || by_column || ''' has ''' || stray
                    || '''. Correct it, or leave that cell empty.')
                WHEN is_years AND stray_year IS NOT NULL
                THEN error('Among the years of ''' || by_column || ''' is ''' || stray_year
                    || '''. Correct it, or leave that cell empty.')
                WHEN bool_or(lacks_century) AND highest - lowest > 50
                THEN error('The dates of ''' || by_column || ''', such as ''' || min(cell) FILTER (lacks_century)
                    || ''', have no century. Write them as 1999-12-31.')
                WHEN is_years AND NOT is_cut THEN list_filter(
                    [1, 2, 5, 10, 20, 25, 50, 100, 200, 500], lambda step: floor(highest / step) - floor(lowest / step) < 6
                )[1]
                ELSE period END AS width
        FROM group_cells
    ), group_periods AS (
        SELECT *,
            CASE WHEN width IS NOT NULL THEN greatest(lowest, floor(number / width) * width)
                WHEN splits IS NOT NULL THEN greatest(lowest, list_max(list_filter(splits::INTEGER[], lambda s: s <= number)))
            END::BIGINT AS opens,
            CASE WHEN width IS NOT NULL THEN least(highest, floor(number / width) * width + width - 1)
                ELSE least(highest, list_min(list_filter(splits::INTEGER[], lambda s: s > number)) - 1)
            END::BIGINT AS closes
        FROM group_range LEFT JOIN group_cells ON true
    ), group_starts AS (
        SELECT cell, times, is_series, lacks_century, opens, closes,
            CASE WHEN fine_unit IS NOT NULL THEN epoch(date_trunc(fine_unit, date)) WHEN is_series THEN number END AS moment,
            CASE WHEN is_month AND regexp_full_match(plain, '[a-z]+') THEN trim(cell)
                WHEN fine_unit = 'day' THEN date::VARCHAR WHEN fine_unit = 'month' THEN strftime(date, '%Y-%m')
                WHEN is_whole AND NOT is_period THEN number::BIGINT::VARCHAR ELSE trim(nfc_normalize(cell)) END AS moment_name,
            CASE WHEN unit IS NOT NULL THEN epoch(date_trunc(unit, date)) WHEN is_series THEN coalesce(opens, number) END AS start,
            CASE WHEN NOT is_series OR (is_period AND opens IS NULL) THEN plain END AS wording,
            CASE WHEN opens < closes THEN opens || '-' || closes WHEN opens = closes THEN opens::VARCHAR
                WHEN unit = 'day' THEN date::VARCHAR WHEN unit = 'month' AND NOT is_month THEN strftime(date, '%Y-%m')
                WHEN unit IS NULL AND is_whole AND NOT is_period AND number::BIGINT::VARCHAR <> ltrim(plain, '0')
                THEN number::BIGINT::VARCHAR
                ELSE trim(nfc_normalize(cell)) END AS name
        FROM group_periods
    )
    -- A group goes by its commonest spelling.
    SELECT cell, first(name) OVER (PARTITION BY start, wording ORDER BY times DESC, name) AS "group",
        dense_rank() OVER (ORDER BY start, wording) AS position, is_series, lacks_century, opens, closes, moment, moment_name
    FROM group_starts;

-- The header that is `name` in any case. Where there are two, the one in lower case is ctxsim's own, and comes second.
CREATE OR REPLACE MACRO header_like(of_dataset, name) AS (
    SELECT min(header) FROM (SELECT unnest(map_keys(extra)) AS header FROM ctxsim_metadata WHERE dataset = of_dataset)
    WHERE lower(header) = name
);

-- NULL stands for all words. The range lets DuckDB skip the other words' rows.
CREATE OR REPLACE MACRO is_among(lemma, of_words) AS of_words IS NULL OR (
    lemma BETWEEN list_min(of_words::VARCHAR[]) AND list_max(of_words::VARCHAR[]) AND list_contains(of_words::VARCHAR[], lemma)
);

-- The uses of some lemmas. `pos` is empty unless it parts two words of one spelling. It does not where people judged
-- one part of speech against another, as in a DWUG whose uses were tagged one by one.
CREATE OR REPLACE MACRO word_uses(of_dataset, of_words) AS TABLE
    WITH lemma_uses AS MATERIALIZED (
        SELECT * EXCLUDE (extra) FROM ctxsim_use_columns WHERE dataset = of_dataset AND is_among(lemma, of_words)
    ), homographs AS (
        SELECT lemma FROM lemma_uses GROUP BY lemma HAVING min(nullif(pos, '')) < max(pos)
        EXCEPT
        SELECT lefts.lemma FROM ctxsim_slot_sides AS slot
        JOIN lemma_uses AS lefts ON lefts.use_id = left_use JOIN lemma_uses AS rights ON rights.use_id = right_use
        WHERE slot.dataset = of_dataset AND lefts.pos <> rights.pos
    )
    SELECT * REPLACE (CASE WHEN lemma IN (FROM homographs) THEN pos ELSE '' END AS pos) FROM lemma_uses;
