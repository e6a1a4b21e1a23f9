-- The values of one of the user's own columns, read as text, numbers and dates.

-- Cells that differ only in case, spacing or the encoding of accents are one value.
CREATE OR REPLACE MACRO plain_cell(cell) AS lower(trim(regexp_replace(nfc_normalize(cell), '[\s\x{a0}]+', ' ', 'g')));

-- NULL where a cell says that its value is not known.
CREATE OR REPLACE MACRO known_cell(cell) AS CASE WHEN lower(trim(cell)) NOT IN ('', 'n/a', '-', '--', '–', '—') THEN trim(cell) END;

-- A date in digits counts as its year, even with a month or day of 0. A decade or a range of years counts as its first.
CREATE OR REPLACE MACRO number_or_year(cell) AS try_cast(
    CASE WHEN regexp_matches(cell, '^\d{4}([-/.]\d{1,2}[-/.]\d|[-/]\d\d$|[''’]?s$| ?[-–] ?\d{4}$)') THEN cell[:4]
        WHEN regexp_full_match(cell, '(\d{1,2}[-/.]\d{1,2}[-/.]|\w+ \w+ \d+ [\d:]+ \S+ )\d{4}') THEN cell[-4:]
        WHEN regexp_full_match(cell, '-?\d+(\.\d+)?') THEN cell END AS DOUBLE
);

CREATE OR REPLACE MACRO is_year(number) AS number BETWEEN 1000 AND 2199;

-- Participants are often numbered from 1001, so such early years count only in a column that is named for time.
CREATE OR REPLACE MACRO may_be_years(header, earliest) AS
    earliest >= 1500 OR regexp_matches(lower(header), 'year|date|period|decade|centur');

-- Each way to read the cell as a date. Only a date such as 05/03/2020 has two. `unit` is the smallest that it names.
-- source(cell, plain)
CREATE OR REPLACE MACRO date_readings(source) AS TABLE
    WITH date_parts AS (
        SELECT cell, plain, plain
            .regexp_replace('^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ', '')
            -- Twitter has the time before the year.
            .regexp_replace('^([a-z]+ \d\d?) \d\d?:\d\d.* (\d{4})$', '\1 \2')
            .regexp_replace('[t ]\d\d?:\d\d.*', '').regexp_replace('(\d)(st|nd|rd|th)\b', '\1')
            .regexp_replace('[-/., ]+', ' ', 'g') AS parts
        FROM query_table(source) WHERE NOT regexp_full_match(plain, '\d+\.\d+')
    ), date_formats AS (
        SELECT cell, CASE
            WHEN regexp_full_match(parts, '\d{4} \d\d? \d\d?') THEN [try_strptime(parts, '%Y %m %d')]
            WHEN regexp_full_match(parts, '(1\d|2[01])\d{6}') THEN [try_strptime(parts, '%Y%m%d')]
            WHEN regexp_full_match(parts, '\w+ \w+ \d{4}') THEN [
                try_strptime(parts, ['%d %m %Y', '%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y']),
                try_strptime(parts, ['%m %d %Y', '%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y'])]
            WHEN regexp_full_match(parts, '\w+ \w+ \d\d') AND NOT regexp_matches(plain, '^\d\.\d\.') THEN [
                try_strptime(parts, ['%d %m %y', '%d %b %y']), try_strptime(parts, ['%m %d %y', '%d %b %y'])]
            END AS days,
            CASE WHEN regexp_full_match(parts, '\d{4} \d\d|\w+ \d{4}|[a-z]+')
                THEN try_strptime(parts, ['%Y %m', '%m %Y', '%b %Y', '%B %Y', '%b', '%B']) END AS month,
            regexp_full_match(parts, '\w\w?\w? \w+ \d\d') AS lacks_century
        FROM date_parts
    )
    SELECT cell, coalesce(days[1], month)::DATE AS day_first, coalesce(days[-1], month)::DATE AS month_first,
        month IS NOT NULL AS is_month, lacks_century AND coalesce(days[1], days[-1]) IS NOT NULL AS lacks_century
    FROM date_formats;

-- Each different cell that is not missing, also in documents with no use. `date` is there only if every cell is one, and `number` is then its year.
-- Plain numbers are taken for dates only where `may_be_dates`: as 19991231 or, in a column named so, as Excel's days
-- or as Unix time, in seconds or milliseconds.
CREATE OR REPLACE MACRO column_cells(of_dataset, of_column, may_be_dates) AS TABLE
    WITH plain_cells AS MATERIALIZED (
        SELECT cell, times, plain_cell(cell) AS plain
        FROM (
            SELECT extra[of_column] AS cell, count(*) AS times
            FROM (SELECT dataset, extra FROM ctxsim_metadata UNION ALL SELECT dataset, extra FROM ctxsim_documents WHERE metadata_id IS NULL)
            WHERE dataset = known_dataset(of_dataset) GROUP BY cell
        )
        -- Beside a plus, a minus is a value.
        QUALIFY known_cell(plain) IS NOT NULL OR (plain = '-' AND bool_or(plain = '+') OVER ())
    ), read_cells AS MATERIALIZED (
        SELECT *, number_or_year(plain) AS written, coalesce(written, year(coalesce(day_first, month_first))) AS number,
            plain IN ('na', 'nan', 'null') AS may_be_missing
        FROM plain_cells LEFT JOIN date_readings('plain_cells') USING (cell)
        -- Among numbers, NA is a missing one. Among words it may be North America.
        QUALIFY NOT may_be_missing OR count(number) OVER () < count(*) FILTER (NOT may_be_missing) OVER () / 2
    ), column_kind AS (
        SELECT bool_and(regexp_full_match(plain, '\d+(\.\d+)?')) AS is_plain,
            (may_be_dates OR NOT is_plain) AND count(day_first) = count(*) AS is_day_first,
            (may_be_dates OR NOT is_plain) AND count(month_first) = count(*) AS is_month_first,
            may_be_dates AND is_plain AND contains(lower(of_column), 'date') AND max(number) BETWEEN 2200 AND 80000
                AND avg(is_year(number)::INTEGER) < 0.5 AS is_excel,
            may_be_dates AND is_plain AND regexp_matches(lower(of_column), 'utc|time|date|created|posted|published|epoch|unix')
                AND bool_and(regexp_full_match(plain, '\d{9,10}(\d{3})?(\.\d+)?')) AS is_unix
        FROM read_cells
    )
    SELECT cell, times, plain, is_month, lacks_century,
        CASE WHEN is_day_first THEN day_first WHEN is_month_first THEN month_first
            WHEN is_excel THEN DATE '1899-12-30' + floor(written)::INTEGER
            WHEN is_unix THEN epoch_ms((CASE WHEN written < 1e10 THEN written * 1000 ELSE written END)::BIGINT)::DATE END AS date,
        coalesce(year(date), read_cells.number) AS number,
        is_day_first AND is_month_first AND day_first <> month_first AS is_ambiguous,
        date IS NULL AND regexp_matches(plain, '^\d{4}([''’]?s| ?[-–] ?\d{4})$') AS is_period
    FROM read_cells, column_kind;
