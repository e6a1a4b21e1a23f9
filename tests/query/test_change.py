"""From a corpus to clusters, change and neighbours."""

import shutil

import numpy as np
import pytest
from scipy.spatial import distance
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from ctxsim.indexer import build
from ctxsim.indexer.encoders.reference import reference_targets
from ctxsim.query import InputError
from ctxsim.query.senses import clusters
from ctxsim.query.store import use_index
from ctxsim.query.vectors.projection import unit
from tests.support import write_speeches
from tests.tiny_models import PlainLoop


def test_change_equals_a_plain_loop_and_ranks_the_changed_word_first(cli, corpus, models):
    rows = cli("change", "--by", "year", "--split", 1900, "--index", corpus.path, "--format", "json").rows
    assert [(row["lemma"], row["group1"], row["group2"], row["n1"], row["documents2"]) for row in rows] == [
        ("bank", "1800-1899", "1900-1980", 10, 5),
        ("star", "1800-1899", "1900-1980", 6, 5),  # "A star shone." counts once.
    ]
    assert rows[0]["p"] < 0.02 < 0.2 < rows[1]["p"]

    loop = PlainLoop(models["bert"])
    reference = np.stack([loop(target.text, *target.span) for target in reference_targets("en")])
    uses = corpus.sql("SELECT text, span_start, span_end FROM uses WHERE lemma = 'bank' ORDER BY use_id").fetchall()
    standard = (np.stack([loop(*use) for use in uses]) - reference.mean(axis=0)) / reference.std(axis=0)
    embeddings = standard[:, 2:].sum(axis=1)
    assert rows[0]["pairwise"] == pytest.approx(
        distance.cdist(embeddings[:10], embeddings[10:], "cosine").mean(), abs=2e-3
    )
    header = cli("change", "--by", "year", "--word", "Bank", "--index", corpus.path).out.splitlines()[0]
    assert " ".join(header.split()) == "lemma changed_at change p p_adjusted n1 n2 ci_low ci_high model"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"by": "yaer"}, "Did you mean 'year'"),
        ({"by": "year", "words": "bnak"}, "Did you mean 'bank'"),
        ({"by": "year", "documents": "author"}, "Correct --documents"),
        ({"by": "year", "groups": [1800, 1900]}, "No group named '1800'"),
        ({"by": "file", "period": 10, "within": "none"}, "Periods need years"),
        ({"by": "year", "splits": "1900"}, "whole number"),
    ],
)
def test_a_wrong_option_names_its_cause(corpus, options, cause):
    with pytest.raises(InputError, match=cause):
        corpus.change(**options)


def test_pairs_have_no_change(built):
    with pytest.raises(InputError, match="holds pairs"):
        built.change("pairs", by="year")


def test_each_cluster_has_its_size_and_typical_sentences(corpus):
    sizes = corpus.sql("SELECT lemma, cluster, count(*) FROM use_clusters GROUP BY ALL ORDER BY ALL").fetchall()
    assert corpus.sql("SELECT lemma, cluster, n FROM clusters").fetchall() == sizes
    query = (
        "SELECT text FROM uses JOIN use_clusters USING (dataset, use_id, lemma) WHERE lemma = 'bank' AND cluster = 1"
    )
    [(text,)] = corpus.sql(f"{query} ORDER BY typicality DESC, text LIMIT 1").fetchall()
    assert corpus.sql("SELECT typical[1] FROM clusters LIMIT 1").fetchall() == [(text.replace("bank", "<b>bank</b>"),)]


@pytest.mark.parametrize("most_linked", [2000, 40])
def test_clusters_are_average_linkage_also_from_a_sample(monkeypatch, most_linked):
    monkeypatch.setattr(clusters, "MOST_LINKED", most_linked)
    random = np.random.default_rng(0)
    embeddings = unit(np.eye(16)[random.choice(3, 150, p=[0.2, 0.5, 0.3])] + 0.1 * random.normal(size=(150, 16)))
    labels, _ = clusters.cluster(np.arange(150), embeddings.__getitem__, 0.4)
    expected = AgglomerativeClustering(None, metric="cosine", linkage="average", distance_threshold=0.4).fit(embeddings)
    assert adjusted_rand_score(labels, expected.labels_) == 1
    assert np.bincount(labels)[1:].tolist() == sorted(np.bincount(expected.labels_), reverse=True)


def test_a_large_data_set_gives_the_same_neighbours_from_its_faiss_index(corpus, runner, monkeypatch):
    monkeypatch.setattr(use_index, "LEAST_USES", 1)
    monkeypatch.setattr("ctxsim.query.store.shards.NUMBERS_PER_READ", 16 * 32)
    indexed = build(index=shutil.copytree(corpus.path, "copy"))
    [folder] = indexed.path.glob("models/*/uses/*")
    for use_id, options in ((1, {"top": 30}), (37, {"lemma": "Bank"}), (21, {"top": 3}), (5, {"layer": 1})):
        expected, found = (index.neighbours("speeches", use_id, **options) for index in (corpus, indexed))
        # Rounding may reorder near ties, so order and content are checked apart.
        assert [row["similarity"] for row in found] == pytest.approx([row["similarity"] for row in expected], abs=1e-3)
        every = {row["use_id"]: row for row in corpus.neighbours("speeches", use_id, **options | {"top": 100})}
        assert found == [
            every[row["use_id"]] | {"similarity": pytest.approx(every[row["use_id"]]["similarity"], abs=1e-3)}
            for row in found
        ]
    (folder / "from-16.faiss").write_bytes(b"")
    assert "from-16.faiss" in indexed.verify()[0]
    build(write_speeches("speeches"), index="copy", words="river", senses=0)
    assert (indexed.verify(), folder.exists(), len(list(folder.parent.iterdir()))) == ([], False, 1)
