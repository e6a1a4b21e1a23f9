-- A space's methods lose their -2. Where the plain name is taken, that measure has the same scores, or is the user's.
CREATE TEMP TABLE renamed_measures AS
    SELECT id, dataset, model, layer, method[:-3] AS method FROM measures
    WHERE method IN ('space-2', 'space-senses-2', 'space-closeness-2') AND made_from IS NOT NULL;
CREATE TEMP TABLE twin_measures AS SELECT id FROM renamed_measures SEMI JOIN measures USING (dataset, model, layer, method);
DELETE FROM scores WHERE id IN (FROM twin_measures);
DELETE FROM measures WHERE id IN (FROM twin_measures);
UPDATE measures SET method = method[:-3] WHERE id IN (SELECT id FROM renamed_measures);

-- A run's note began with its version, but in format 1, which had only the first.
UPDATE system_runs SET note = concat_ws('; ', 'version ' || system || '-1', nullif(note, ''))
WHERE system IN ('best', 'learned') AND NOT starts_with(note, 'version ');

-- The third `learned` is today's, so under its plain name it is scored as any other system is.
INSERT INTO ctxsim_archived_runs
    SELECT dataset, system, regexp_extract(note, '^version ((?:best|learned)-\d)', 1) AS version, NULL, NULL
    FROM system_runs WHERE version <> '' AND (system, version) <> ('learned', 'learned-3');
