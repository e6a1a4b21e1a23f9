-- Format 1 let a computed measure take the name of one that a user had added. The user's is kept.
INSERT INTO measures
    FROM earlier_measures
    QUALIFY row_number() OVER (PARTITION BY dataset, model, layer, method ORDER BY made_from NULLS FIRST) = 1
    ORDER BY id;
DELETE FROM scores WHERE id NOT IN (SELECT id FROM measures);
DELETE FROM sense_choices WHERE id NOT IN (SELECT id FROM measures);

INSERT INTO system_runs FROM earlier_runs;
INSERT INTO ctxsim_meta SELECT format_version, '', manifest, '{}' FROM earlier_meta;
