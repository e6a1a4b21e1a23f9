"""Finding words in scripts that have no spaces."""

import pytest

from ctxsim.query import InputError
from tests.corpora import found, read, write_corpus
from tests.indexer.test_finding import forms


def all_words(text, lang, **options):
    return read(write_corpus({"a.txt": text}), all_words=True, min_count=1, lang=lang, **options)


def test_a_chinese_word_is_not_found_inside_another():
    text = "我們的國家有自然資源。我的家在河邊。大家都買了一本雜誌。"
    assert found(text, "家", lang="zh") == ["我的<b>家</b>在河邊。"]
    expected = {"資源": ["資源"], "自然資源": ["自然資源"], "我的家": ["我的家"], "家有": [], "本": ["本"]}
    assert forms(text, *expected, lang="zh") == expected
    dataset = all_words(text, "zh")
    assert {"國家", "雜誌"} <= set(dataset.found) and not {"我們", "的", "了", "一"} & set(dataset.found)
    assert [document.tokens for document in all_words("我喜歡音樂。", "zh").documents] == [3]
    with pytest.raises(InputError, match="--pos needs"):
        found(text, "家", lang="zh", pos=["n"])


def test_japanese_forms_are_found_under_their_dictionary_form():
    text = "京都の図書館で本を読んでいる。日本の本は高かった。昨日も読みました。毎日勉強した。"
    expected = {"読む": ["読ん", "読み"], "本": ["本", "本"], "勉強する": ["勉強し"], "京都": ["京都"], "図書": []}
    assert forms(text, *expected, lang="ja") == expected
    assert set(all_words(text, "ja").found) == {"図書館", "本", "読む", "高い", "昨日", "毎日", "勉強"}
    assert all_words(text, "ja", pos=["v"]).found == {"読む": 2}
    assert all_words("猫と" * 9000, "ja").found == {"猫": 9000}


def test_thai_has_words_and_contexts_of_a_few_clauses():
    clauses = ["นักเรียนไปโรงเรียนทุกวัน"] * 40
    [use] = read(write_corpus({"a.txt": " ".join([*clauses, "เด็กชอบเรียนภาษา", *clauses])}), "เรียน", lang="th").uses
    assert set(use.text.split()) == {clauses[0], "เด็กชอบเรียนภาษา"} and 150 <= len(use.text) < 200


@pytest.mark.parametrize(
    ("text", "word", "lang"), [("ང་སློབ་གྲྭར་འགྲོ།", "འགྲོ", "bo"), ("គាត់ញ៉ាំបាយ។", "បាយ", "km"), ("國家很大。", "家", "en")]
)
def test_a_script_that_cannot_be_segmented_is_refused(text, word, lang):
    for words, options in (([word], {}), ([], {"all_words": True})):
        with pytest.raises(InputError, match="cannot find their ends"):
            found(text, *words, lang=lang, **options)
