-- The tables of a format-1 database that have more or fewer rows than the others call for.
SELECT name FROM (
    VALUES
        ('items', (SELECT count(*) FROM items), (SELECT sum(items) FROM datasets)),
        ('slots', (SELECT count(*) FROM slots), (SELECT sum(items * slots) FROM datasets)),
        ('occurrences', (SELECT count(*) FROM occurrences), (SELECT sum(2 * items * slots) FROM datasets)),
        ('scores', (SELECT count(*) FROM scores), (SELECT sum(items * slots) FROM measures JOIN datasets USING (dataset)))
) AS counts(name, found, expected)
WHERE found <> coalesce(expected, 0)
