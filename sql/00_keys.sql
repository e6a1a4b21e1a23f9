-- A use's `use_id` is its position, which a rebuild may change. Its `key` is made from its content, and lasts.

-- Taking the plain spaces out first is three times as fast.
CREATE OR REPLACE MACRO without_spaces(text) AS regexp_replace(replace(nfc_normalize(text), ' ', ''), '[\pZ\s]+', '', 'g');

-- A key begins with its word's, so that it can be looked for without reading the other words. The letter keeps a
-- spreadsheet from taking it for a number.
CREATE OR REPLACE MACRO word_key(lemma) AS 'k' || md5(lower(nfc_normalize(lemma)))[:3];

-- Stored labels hang on keys, so this must never change. It is blind to spacing, and to where a long context is cut.
CREATE OR REPLACE MACRO use_key(lemma, text, span_start, span_end) AS word_key(lemma) || md5(concat_ws(
    ' ', lower(nfc_normalize(lemma)), right(without_spaces(substr(text, 1, span_start)), 200),
    without_spaces(substr(text, span_start + 1, span_end - span_start)), left(without_spaces(substr(text, span_end + 1)), 200)
))[:11];
