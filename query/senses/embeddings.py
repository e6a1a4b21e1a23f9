"""The model whose embeddings clusters, labels and change use, and those embeddings word by word."""

from ctxsim.query.errors import InputError
from ctxsim.query.senses.tag_tables import tagging_model
from ctxsim.query.similarity.systems.model_names import matching_model
from ctxsim.query.similarity.systems.recipes import usual_tagger
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.embeddings import OrderedEmbeddings
from ctxsim.query.store.manifest import Manifest


def embedding_model(manifest: Manifest, dataset: str) -> str | None:
    """The tagger, else one with a sense space, else the first built."""
    ready = manifest.ready_models(dataset)
    able = [name for name in ready if manifest.models[name].datasets[dataset].space] or ready
    usual = matching_model(usual_tagger(manifest.datasets[dataset].lang), able)
    return tagging_model(manifest, dataset) or usual or next(iter(able), None)


class Embeddings(OrderedEmbeddings):
    """Those of a data set that has clusters, under its embedding_model."""

    def __init__(self, contents: Contents, dataset: str) -> None:
        if not (model := embedding_model(contents.manifest, dataset)):
            raise InputError(f"No model is built for {dataset}. Run `ctxsim index build`.")
        super().__init__(contents.words_folder(dataset, model))
