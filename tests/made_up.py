"""An index in memory whose vectors are given, and no model's. The data set is `d`."""

from collections import defaultdict
from contextlib import ExitStack, nullcontext
from types import SimpleNamespace

import numpy as np

from ctxsim.query import Index
from ctxsim.query.results import publishing, rankings
from ctxsim.query.store.database import fetch_rows, insert_rows
from ctxsim.query.store.embeddings import CLUSTERED_USE, WordSenses, WordVectors
from ctxsim.query.vectors.projection import unit

TABLES = (
    *("datasets", "ctxsim_taggers", "ctxsim_embedders", "ctxsim_candidate_rows", "ctxsim_change_rows"),
    *("ctxsim_texts", "ctxsim_use_spans", "ctxsim_metadata_rows", "ctxsim_cluster_rows", "ctxsim_tag_rows"),
    *("ctxsim_labelled_words", "ctxsim_label_rows", "ctxsim_check_rows", "ctxsim_document_rows"),
    *publishing.RANKING_TABLES,
)
NO_COLUMNS = ("lemma", "text", "embedding", "senses", "cluster", "gold", "label")
WIDTH = 12
SENSES = 1.5 * np.eye(3, WIDTH) + 0.5


class MadeUpIndex(Index):
    """It answers `change` from a scratch database, where it also stores its rankings."""

    def __init__(self, connection, patch):
        self._layout, self.connection, self._vectors = None, connection, {}
        self._entry = SimpleNamespace(lang="en", reading=SimpleNamespace(search=None))
        patch.setattr("ctxsim.query.index.open_snapshot", lambda layout: nullcontext(self._snapshot()))
        patch.setattr("ctxsim.query.change.words.Embeddings", lambda *_: SimpleNamespace(word=self._vectors.get))

    def _snapshot(self):
        manifest = SimpleNamespace(dataset=lambda name: name, datasets={"d": self._entry})
        at_once = ExitStack()
        at_once.callback = lambda store, layout, key, found: rankings._insert(key, found, self.connection)
        contents = SimpleNamespace(layout=None)
        return SimpleNamespace(connection=self.connection, manifest=manifest, contents=contents, afterwards=at_once)

    def rows(self, query, parameters=None):
        return fetch_rows(self.connection, query, parameters)

    def clear(self):
        self._vectors.clear()
        for table in TABLES:
            self.connection.execute(f"DELETE FROM {table}")

    def __call__(self, uses, lang="en"):
        """In place of those it had. A use is a dict of its columns, and perhaps of NO_COLUMNS."""
        self.clear()
        uses = list(uses)
        self._entry.lang, rows, texts, columns, by_lemma = lang, defaultdict(list), {}, {}, defaultdict(list)
        for use_id, use in enumerate(uses, 1):
            lemma, cluster = use.get("lemma", "w"), int(use.get("cluster", 1))
            text_id = texts.setdefault(use.get("text", f"text {use_id}"), len(texts) + 1)
            cells = tuple((name, str(cell)) for name, cell in use.items() if name not in NO_COLUMNS)
            metadata_id = columns.setdefault((cells, use.get("gold")), len(columns) + 1)
            rows["ctxsim_use_spans"].append(("d", use_id, 0, text_id, metadata_id, 0, 1, lemma, "", "", None, None))
            rows["ctxsim_cluster_rows"].append(("d", lemma, use_id, cluster, 1, f"k{use_id}"))
            if "senses" in use:
                rows["ctxsim_tag_rows"].append(
                    ("d", use_id, int(np.argmax(use["senses"])), 0, max(use["senses"]), 1, 1)
                )
            if "label" in use:  # It is a random check, which corrects the sense.
                rows["ctxsim_check_rows"].append(("d", lemma, use_id, use["label"], f"s{np.argmax(use['senses'])}", 1))
            by_lemma[lemma].append(((use_id, cluster, 1), use.get("embedding", [1.0])))
        for lemma in {row[1] for row in rows["ctxsim_check_rows"]}:
            rows["ctxsim_labelled_words"].append(("d", lemma, "", True, False))
            for (use_id, *_), _ in by_lemma[lemma]:
                use = uses[use_id - 1]
                sense = use.get("label", f"s{np.argmax(use['senses'])}")
                rows["ctxsim_label_rows"].append(("d", lemma, use_id, sense, 1, "label" in use, False, False))
        rows["ctxsim_texts"] = [("d", text_id, text) for text, text_id in texts.items()]
        rows["ctxsim_metadata_rows"] = [("d", n, None, dict(cells), None, gold) for (cells, gold), n in columns.items()]
        rows["datasets"] = [("d", lang, 0, 0, False, "", "", "")]
        rows["ctxsim_taggers"], rows["ctxsim_embedders"] = [("d", "m", "", "made up", "")], [("d", "m", "", "space")]
        rows["ctxsim_candidate_rows"] = [("d", n, "", "", f"s{n}", None, "", 0, 0, None) for n in range(3)]
        for table, of_table in rows.items():
            insert_rows(self.connection, table, of_table)
        self._vectors.update((lemma, _word_vectors(*zip(*word, strict=True))) for lemma, word in by_lemma.items())
        return self


def _word_vectors(uses, embeddings):
    senses = WordSenses(np.empty((len(uses), 0)), np.empty(0))
    return WordVectors(np.array(list(uses), CLUSTERED_USE), [(np.array(embeddings), senses)])


def document(random, size, shift=0.0):
    """It has its own mix of senses and its own topic. `shift` makes the last sense commoner."""
    senses = random.choice(3, size, p=random.dirichlet([3, 2, 1 + shift]))
    embeddings = unit(SENSES[senses] + random.normal(0, 0.25, WIDTH) + random.normal(0, 0.4, (size, WIDTH)))
    shares = 0.7 * np.eye(3)[senses] + 0.3 * random.dirichlet([1, 1, 1], size)
    return [
        {"embedding": embedding, "cluster": sense + 1, "senses": share.tolist()}
        for embedding, sense, share in zip(embeddings, senses, shares, strict=True)
    ]


def in_senses(columns, seed=0):
    """A use for each dict of columns, whose embedding is near that of its `sense`, or of the first."""
    random = np.random.default_rng(seed)
    return [
        {name: cell for name, cell in row.items() if name != "sense"}
        | {"embedding": unit(np.eye(WIDTH)[int(row.get("sense", 0))] + random.normal(0, 0.1, WIDTH))}
        for row in columns
    ]


def picked(row, names):
    return [row[name] for name in names.split()]
