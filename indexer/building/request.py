"""What a build is asked for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ctxsim.query.store.manifest import Manifest
from ctxsim.query.systems.model_names import matching_model
from ctxsim.query.systems.recipes import Recipe, System


@dataclass(frozen=True)
class Request:
    """`languages` has the data sets that the build brings. With none, it is about all those of the index.

    `corpora` are the data sets, new or not, that come from a raw corpus, and `vocabularies` those with all its words.
    `paired` are those that have pairs.
    """

    languages: dict[str, str] = field(default_factory=dict)
    models: Sequence[str] = ()
    systems: Sequence[System] = ()
    k: int | None = None
    layers: Sequence[int] | None = None
    precision: str = "auto"
    allow_missing: bool = False
    corpora: Collection[str] = ()
    marks: str | None = None
    prefix: str | None = None
    keep: str | None = None
    paired: Collection[str] = ()
    vocabularies: Collection[str] = ()

    def recipes(self, lang: str) -> list[Recipe]:
        return [recipe for system in self.systems if (recipe := system.recipe(lang))]

    @property
    def names_models(self) -> bool:
        return bool(self.models or self.systems)


def name_here(manifest: Manifest, request: Request, wanted: str) -> str:
    return matching_model(wanted, list(request.models)) or matching_model(wanted, list(manifest.models)) or wanted
