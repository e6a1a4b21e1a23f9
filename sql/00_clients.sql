-- Every view and macro must run in DuckDB 1.2, which tests/sql/test_old_clients.py checks. So write CASE and not if(),
-- and use no alias of the same SELECT inside an aggregate's FILTER.

-- The rows of the CTE `result`, with each of the CTEs `names` computed once. List them in the order of their definitions.
-- DuckDB 1.2 and 1.3 do not see MATERIALIZED in a stored macro, and their plan of a long one takes minutes or more. They do see it
-- in a query that they parse themselves. Later versions never read the CTEs that this adds.
CREATE OR REPLACE MACRO computed_once(names, result) AS TABLE
    FROM query(
        regexp_replace(names, '(\w+),?', 'WITH \1_once AS MATERIALIZED (FROM \1) FROM (WITH \1 AS (FROM \1_once) FROM (', 'g')
            || 'FROM ' || result || regexp_replace(names, '\w+,?', '))', 'g')
    );
