"""`ctxsim neighbours --text`: searching an index for a text that is not in it."""

import numpy as np

from ctxsim.indexer.scoring.models import kept_models, request_as_built
from ctxsim.indexer.scoring.vectors import EncodedVectors, Texts
from ctxsim.indexer.tables.targets import TYPED, typed_use
from ctxsim.query.arguments import PathName, Row
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Uses
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.senses.neighbours import Search
from ctxsim.query.store.layout import Layout
from ctxsim.query.vectors.sources import projection_of
from ctxsim.query.wordnet.languages import languages_of_sides


def neighbours(
    text: str,
    *,
    index: PathName | None = None,
    dataset: str | None = None,
    lemma: str | None = None,
    model: str | None = None,
    layer: int | None = None,
    glosses: bool = False,
    top: int = 10,
    device: str = "auto",
    trust_remote_code: bool = False,
) -> list[Row]:
    """The indexed uses, or glosses, with the highest cosine to the word that is marked <b>like this</b>.

    `dataset` and `lemma` narrow the search. In a text with no mark, `lemma` is also the word to look for.
    """
    with open_snapshot(Layout.at(index)) as snapshot:
        manifest = snapshot.manifest
        datasets = list(manifest.datasets) if dataset is None else [manifest.dataset(dataset)]
        search = Search(snapshot, datasets, model, layer, glosses, lemma, top)
        lang = languages_of_sides(manifest.datasets[search.datasets[0]].lang)[0]
        use = typed_use(text, lang, lemma, None, "search")
        request = request_as_built(search.model, manifest.models[search.model], device, trust_remote_code)
        projection = None
        if search.layer is None:
            projection = projection_of(snapshot.contents.vectors(search.datasets[0], search.model))
        layers = projection.layers if projection else (search.layer or 0,)
        texts = Texts(Dataset(lang, Uses.of([use]), []), TYPED)
        with kept_models([request]) as models:
            source = EncodedVectors(models, request, layers, texts)
            vectors = [source.uses(layer, np.array([0])) for layer in layers]
        return search.nearest(projection.embed(vectors) if projection else vectors[0])
