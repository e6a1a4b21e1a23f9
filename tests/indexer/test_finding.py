"""Finding the right uses: inflections, homographs, other languages, old print, and all words."""

import os
import re
import shutil
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsim.indexer import build
from ctxsim.indexer.corpus.word_lists import parts_of_speech
from ctxsim.query import InputError, ModelError
from ctxsim.query.records.targets import normalised, normalised_offsets
from tests.corpora import found, read, write_corpus
from tests.indexer.test_spaces import fitted, model  # noqa: F401  (a tiny model with a sense space)
from tests.support import write_table


def forms(text, *words, **options):
    dataset = read(write_corpus({"a.txt": text}), *words, **options)
    return {word: [use.form for use in dataset.uses if use.lemma == word] for word in words}


def treebank(*tokens):
    """One sentence. Each token is its form, lemma and tag."""
    rows = ["\t".join([str(n), *token.split(), *"__0___"]) for n, token in enumerate(tokens, 1)]
    return "\n".join(rows) + "\n"


def test_all_of_a_forms_lemmas_are_taken():
    text = "They were playing, thinking and lying. A bigger number offered the later years."
    expected = {"play": ["playing"], "think": ["thinking"], "lie": ["lying"], "big": ["bigger"], "year": ["years"]}
    assert forms(text, *expected, "numb", "off") == expected | {"numb": [], "off": []}


def test_german_particles_and_capitals():
    text = "Er stand früh auf. Sie steht am Tor. Wir hören bald auf, denn das Essen wartet. Wir essen. Die Macht wuchs."
    expected = {"aufstehen": ["stand"], "stehen": ["steht"], "aufhören": ["hören"], "hören": [], "machen": []}
    expected |= {"Essen": ["Essen"], "essen": ["essen"]}
    assert forms(text, *expected, lang="de") == expected
    assert forms("Die Maße und die Masse.", "Masse", lang="de") == {"Masse": ["Masse"]}
    assert forms("die häuser sind alt", "Haus", lang="de") == {"Haus": ["häuser"]}


def test_turkish_has_two_letters_i():
    expected = {"ırmak": ["Irmak", "IRMAK"], "iş": ["İŞ"], "sinir": []}
    assert forms("Irmak aktı. IRMAK VE İŞ. SINIR KAPANDI.", *expected, lang="tr") == expected


def test_signs_are_part_of_a_word():
    assert found("I write C well. She writes C++ too.", "C++") == ["She writes <b>C++</b> too."]


def test_a_broken_word_is_whole_and_a_hyphen_stays():
    text = "The parlia-\nment met, a half-\nempty parlia¬\nment. Its state\u00adment and parlia\u00adment."
    expected = {"parliament": ["parlia-\nment", "parlia¬\nment", "parlia\u00adment"], "state": [], "empty": ["empty"]}
    assert forms(text, *expected) == expected


def test_a_dash_or_a_range_at_a_line_end_joins_nothing():
    assert normalised(text := "1990-\n1995 and -\nso --\non") == text


def test_sentences_are_whole():
    assert found("the mill turn\nwe go home\n", "mill") == ["the <b>mill</b> turn"]
    assert found("Yes, a mill. It turns\nand stops.", "mill", sentence_per_line=True) == [
        "Yes, a <b>mill</b>. It turns"
    ]
    assert found("Das Haus kostet 2 Mrd. Euro. Gut.", "Haus", lang="de") == ["Das <b>Haus</b> kostet 2 Mrd. Euro."]
    assert found("I said No. Mill No. 5 turns.", "mill") == ["<b>Mill</b> No. 5 turns."]


@given(st.text(st.sampled_from("aſﬃ -\n¬\u00ad\u0364\u0301é")))
def test_offsets_follow_the_normalised_text(text):
    text = f"{text} <houſe> {text}"
    start, end = normalised_offsets(text)[[text.index("<"), text.index(">") + 1]]
    assert normalised(text)[start:end] == "<house>"


def test_the_model_reads_old_print_as_new_and_the_user_sees_her_own(runner, models):
    old, new = "The ﬁrſt ſtar roſe on a ſum-\nmer night.", "The first star rose on a summer night."
    table = write_table(Path("uses.tsv"), [["context"], ["The ﬁrſt <b>ſtar</b> roſe on a ſum\u00admer night."]])
    build(table, models=models["bert"], senses=0)
    index = build(write_corpus({"1750.txt": old, "1850.txt": new}), words="star", models=models["bert"], senses=0)
    assert [target.text for target in runner.encoded if "summer night" in target.text or "ſ" in target.text] == [new]
    assert index.sql("SELECT form, text FROM uses WHERE dataset = 'corpus' ORDER BY use_id").fetchall() == [
        ("ſtar", old),
        ("star", new),
    ]
    assert np.array_equal(*index.vectors("corpus")[0])


def marked_uses(index):
    query = "SELECT lemma, text[:span_start] || upper(form) || text[span_end + 1:] FROM uses ORDER BY use_id"
    return index.sql(query).fetchall()


def test_without_a_sense_tagger_a_use_counts_once_under_its_likeliest_word(runner, models):
    corpus = write_corpus({"a.txt": "I saw a saw. Old sites remain. We sit. They work. The work is hard."})
    options = {"models": models["bert"], "senses": 0}
    both = marked_uses(build(corpus, words=["see", "saw", "sit", "site"], index="both", **options))
    assert both == [("see", "I SAW a saw."), ("saw", "I saw a SAW."), ("sit", "We SIT."), ("site", "Old SITES remain.")]
    assert marked_uses(build(corpus, words="saw", index="one", **options)) == both[1:2]
    parted = build(corpus, words="work", pos=["n", "v"], index="pos", **options)
    assert parted.sql("SELECT pos, text FROM uses ORDER BY pos").fetchall() == [
        ("n", "The work is hard."),
        ("v", "They work."),
    ]


def test_a_form_counts_under_one_named_word_in_any_language():
    assert forms("Il a fait beau.", "faire", "fait", lang="fr") == {"faire": ["fait"], "fait": []}
    assert forms("They took up arms. His arm hurt.", "arms") == {"arms": ["arms"]}
    assert forms("Das Haus und die Häuser.", "haus", lang="de") == {"haus": ["Haus", "Häuser"]}


def test_an_elided_word_is_its_own():
    text = "Le chat s'endort, et l’enfant m'a vu. C'est un coup d'état."
    expected = {"avoir": ["a"], "mètre": [], "se": ["s"], "enfant": ["enfant"], "coup d'état": ["coup d'état"]}
    assert forms(text, *expected, lang="fr") == expected


def test_russian_stress_marks_and_yo_hide_nothing():
    text = "Я чита\u0301л кни\u0301гу про ёжика. Ежик спал. Книга о нёбе, а не о небе."
    expected = {"книга": ["кни\u0301гу", "Книга"], "ёжик": ["ёжика", "Ежик"], "небо": ["небе"]}
    assert forms(text, *expected, lang="ru") == expected
    assert forms(text, "кни\u0301га", lang="ru") == {"кни\u0301га": expected["книга"]}


@pytest.mark.parametrize(
    ("lang", "token", "word"),
    [
        ("ko", "도서관에서 도서관+에서 NOUN", "도서관"),
        ("ko", "경제학은 경제+학+은 NOUN", "경제학"),
        ("ko", "노래했다 노래+하+었+다 VERB", "노래하다"),
        ("fi", "rautateillä rauta#tie NOUN", "rautatie"),
        ("fi", "EU-maissa EU#maa NOUN", "eu-maa"),
        ("et", "raudteel raud_tee NOUN", "raudtee"),
        ("et", "kiiresti kiire=sti ADV", "kiiresti"),
        ("de", "Haustüren Haus|Tür NOUN", "Haustür"),
        ("de", "Rechten Recht|Rechte NOUN", "Recht"),
        ("ar", "مدرسة مَدرَسَة_1 NOUN", "مدرسة"),
        ("he", "ספרים סֵפֶר NOUN", "ספר"),
        ("cs", "zámku zámek-2_^(stavba) NOUN", "zámek"),
        ("la", "populi populus1 NOUN", "populus"),
    ],
)
def test_a_treebanks_marks_are_no_part_of_a_lemma(lang, token, word):
    corpus = write_corpus({"a.conllu": treebank(token)})
    assert (
        read(corpus, all_words=True, min_count=1, lang=lang).found == read(corpus, word, lang=lang).found == {word: 1}
    )


def test_a_token_with_no_tag_joins_its_lemma():
    corpus = write_corpus({"a.conllu": treebank("Mills mill NOUN", "turn turn VERB", "milles mill _", "MP3s MP3 _")})
    for dataset in (read(corpus, all_words=True, min_count=2), read(corpus, "mill")):
        assert [(use.form, use.word) for use in dataset.uses] == [("Mills", ("mill", "n")), ("milles", ("mill", "n"))]
    assert read(corpus, "MP3").found == {"MP3": 1}


def test_a_pipeline_from_a_folder_gives_lemmas_and_tags():
    import spacy

    pipeline = spacy.blank("en")
    rules = pipeline.add_pipe("attribute_ruler")
    rules.add([[{"LOWER": "i"}, {"LOWER": "saw"}]], {"LEMMA": "see", "POS": "VERB"}, index=1)
    rules.add([[{"LOWER": "a"}, {"LOWER": "saw"}]], {"LEMMA": "saw", "POS": "NOUN"}, index=1)
    pipeline.to_disk("pipeline")
    assert found("Firſt ﬁve: I ſaw a ſaw.", "see", tagger="pipeline") == ["Firſt ﬁve: I <b>ſaw</b> a ſaw."]
    with pytest.raises(InputError, match="is for 'en'"):
        found("Haus", "Haus", lang="de", tagger="pipeline")
    with pytest.raises(ModelError, match="cannot be loaded"):
        found("house", "house", tagger="absent")


@pytest.mark.slow
def test_a_real_pipeline_finds_chinese_words():
    pipeline = Path(os.environ.get("CTXSIM_PIPELINES", ""), "zh_core_web_sm")
    if not (pipeline.is_dir() or find_spec("zh_core_web_sm")):
        pytest.skip("install zh_core_web_sm, or name the folder that has it in CTXSIM_PIPELINES")
    uses = found("我們的國家很大。我的家在山上。大家都很好。", "家", lang="zh", tagger=str(pipeline))
    assert uses == ["我的<b>家</b>在山上。"]


@pytest.mark.slow
def test_the_real_tagger_settles_homographs_and_parts_of_speech():
    text = """He sharpened the saw in the workshop. We saw the ship at dawn. Her left arm hurt. He left the city.
        They are building a bridge. The building has ten floors. The workers work all day. It was hard work."""
    corpus, query = write_corpus({"a.txt": text}), "SELECT text[:12] FROM uses WHERE dataset = ? ORDER BY use_id"
    options = {"systems": "best", "keep": "embeddings"}
    index = build(corpus, words=["see", "leave", "build"], **options)
    assert index.sql(query, ["corpus"]).fetchall() == [("We saw the s",), ("He left the ",), ("They are bui",)]
    assert build(corpus, name="n", words="work", pos="noun", **options).sql(query, ["n"]).fetchall() == [
        ("It was hard ",)
    ]


HOMOGRAPHS = " ".join(f"I saw {n} left." for n in range(30)) + " We see. They leave."


@pytest.mark.parametrize("keep", ["layers", "embeddings"])
def test_each_doubtful_token_goes_to_the_lemma_of_its_likeliest_senses(model, runner, keep):  # noqa: F811
    corpus = write_corpus({"a.txt": HOMOGRAPHS})
    marks = [["context"], *([f"I <b>saw</b> {n} left."] for n in range(30))]
    build(write_table(Path("marked.tsv"), marks), models=model)
    index = build(corpus, words=["see", "saw", "leave"], models=model, keep=keep)
    likeliest = """SELECT text, arg_max(lemma, share) FROM (
        SELECT text, senses.lemma, sum(probability) AS share FROM use_senses AS senses JOIN uses USING (dataset, use_id)
        WHERE dataset = 'marked' GROUP BY ALL) GROUP BY text ORDER BY text"""
    stored = "SELECT text, lemma FROM uses WHERE dataset = 'corpus' AND form = 'saw' ORDER BY text"
    assert index.sql(stored).fetchall() == index.sql(likeliest).fetchall()
    assert index.sql("FROM corpus_words WHERE found <> kept").fetchall() == index.verify() == []
    runner.reset()
    write_corpus({"b.txt": "You see."})
    assert build(corpus).sql(stored).fetchall() == index.sql(likeliest).fetchall()
    assert "You see." in {target.text for target in runner.encoded}
    assert not [target for target in runner.encoded if target.text[slice(*target.span)] == "saw"]


@pytest.mark.parametrize("words", [["see", "saw"], ["saw"]])
def test_a_tagger_that_comes_later_gives_the_uses_that_it_would_have_given(model, models, runner, words):  # noqa: F811
    texts = [{"text": f"{HOMOGRAPHS} The saw. " + " ".join(f"A saw {n}." for n in range(9))}]
    options = {"words": words, "max_uses": 25, "keep": "embeddings"}
    first = build(texts, models=model, index="first", **options)
    guessed = marked_uses(build(texts, models=models["bert"], **options))
    later = build(models=model)
    assert marked_uses(later) == marked_uses(first) != guessed
    for query in ("FROM corpus_words ORDER BY ALL", "FROM use_weights ORDER BY ALL"):
        assert later.sql(query).fetchall() == first.sql(query).fetchall()
    assert ([row["state"] for row in later.info()], later.verify()) == (["ready"] * 2, [])


def test_a_lost_copy_of_the_uses_as_found_is_read_again(models, runner):
    index = build(write_corpus({"a.txt": HOMOGRAPHS}), words="see", models=models["bert"], senses=0, index="index")
    [as_found] = re.findall(r'"unsettled": ?"(\w+)"', Path("index/manifest.json").read_text())
    shutil.rmtree(next(Path("index").rglob(as_found)))
    assert index.verify()
    assert build(index="index").verify() == []


def test_settled_samples_still_stand_for_the_corpus(model, runner):  # noqa: F811
    index = build(write_corpus({"a.txt": HOMOGRAPHS}), words=["see", "saw"], max_uses=10, pos=["n", "v"], models=model)
    weighted = dict(index.sql("SELECT lemma, round(sum(weight)) FROM use_weights GROUP BY lemma").fetchall())
    assert dict(index.sql("SELECT lemma, found FROM corpus_words WHERE found > 0").fetchall()) == weighted
    assert {pos for (pos,) in index.sql("SELECT pos FROM uses").fetchall()} <= {"n", "v"}
    with pytest.raises(InputError, match="No part of speech named"):
        parts_of_speech("nn")


SPEECH = "In 1850 the three ships of Bush sailed to New Haven, and we shall not sail a new ship {n}. NATO agreed."


def test_all_words_are_the_content_words_above_a_count():
    folder = write_corpus({f"{n}.txt": SPEECH.format(n=n) for n in range(4)} | {"rare.txt": "A harbour."})
    assert read(folder, all_words=True, min_count=4).found == {"agree": 4, "new": 4, "sail": 8, "ship": 8}
    assert list(read(folder, "Bush", "harbour", all_words=True, min_count=8).found) == [
        "Bush",
        "harbour",
        "sail",
        "ship",
    ]
    with pytest.raises(InputError, match="Lower --min-count"):
        read(folder, all_words=True)


def test_print_that_capitalises_nouns_keeps_them():
    nouns = """Ship House King Land River Horse Table Garden Church Field Bridge Castle Letter Market Forest
        Island Window Village Soldier Harbour Mountain Kitchen Winter Summer Army"""
    text = " ".join(f"He found a {noun} near Zzyzx." for noun in nouns.split())
    dataset = read(write_corpus({"a.txt": text}), all_words=True, min_count=1)
    assert set(dataset.found) - {"find", "found"} == set(nouns.lower().split())


def test_sampled_words_share_their_sentences():
    folder = write_corpus({"a.txt": " ".join(f"A ship {n} met a whale." for n in range(300))})
    dataset = read(folder, all_words=True, max_uses=20)
    assert (len(dataset.uses), len(dataset.uses.texts), dataset.found["whale"]) == (60, 20, 300)


def test_uses_in_text_with_no_stops_share_their_windows():
    dataset = read(write_corpus({"a.txt": " ".join(f"ship {n} whale" for n in range(900))}), all_words=True)
    assert Counter(use.form for use in dataset.uses) == {"ship": 900, "whale": 900}
    assert sum(map(len, dataset.uses.texts)) < 2.1 * len("ship 100 whale ") * 900


def test_all_words_are_encoded_once_and_more_files_add_only_theirs(cli, runner, models):
    folder = write_corpus({f"{1800 + n}.txt": SPEECH.format(n=n) for n in range(4)})
    outcome = cli("index", "build", folder, "--all-words", "--min-count", 5, "--model", models["bert"], "--senses", 0)
    assert "with 16 uses of 2 words. The model reads 16 of those, in 4 sentences" in outcome.err
    assert cli("index", "info", "--format", "json").rows[0]["keep"] == "embeddings"
    runner.reset()
    assert (cli("index", "build", folder).status, runner.encoded) == (0, [])
    write_corpus({"1900.txt": "A ship."})
    assert (cli("index", "build", folder).status, [target.text for target in runner.encoded]) == (0, ["A ship."])
