-- Which layer, and which number of senses? These scores are in-sample: they describe, and do not predict.

-- Equal scores share a rank, whatever the order of summing did to their last digits.
CREATE OR REPLACE VIEW layer_profiles AS
    SELECT dataset, lang, model, method, metric, layer, value, n,
        rank() OVER (PARTITION BY dataset, model, method, metric ORDER BY round(value, 10) DESC NULLS LAST) AS rank
    FROM leaderboard JOIN datasets USING (dataset);

-- Hitachi's Figure 1, over the two-slot data sets. Each language counts once, however many data sets it has.
CREATE OR REPLACE VIEW layer_averages AS
    WITH by_language AS (
        SELECT model, method, metric, layer, lang, avg(value) AS value
        FROM leaderboard JOIN datasets USING (dataset) WHERE slots = 2 GROUP BY ALL
    )
    SELECT model, method, metric, layer, CASE WHEN count(value) = count(*) THEN avg(value) END AS value,
        list(lang ORDER BY lang) AS languages
    FROM by_language GROUP BY model, method, metric, layer;

-- AuxBERT's Figure 3.
CREATE OR REPLACE VIEW k_sweep AS
    SELECT dataset, model, layer, regexp_replace(method, '-k\d+$', '') AS family,
        try_cast(regexp_extract(method, '-k(\d+)$', 1) AS INTEGER) AS k, metric, value, n
    FROM leaderboard WHERE regexp_matches(method, '-k\d+$');
