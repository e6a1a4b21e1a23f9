"""What an index holds, and where it came from. A manifest is a value: a change makes a new one."""

import logging

from msgspec import Struct
from msgspec.structs import replace

from ctxsim.query.errors import InputError, unknown
from ctxsim.query.store.files import digest
from ctxsim.query.store.origins import FileStamp, Reading

log = logging.getLogger(__name__)

FORMAT_VERSION = 4
# Raise this when a method's numbers change, so that the next build scores everything again.
SCORING_VERSION = 1
# What is kept of each use.
LAYERS, EMBEDDINGS = "layers", "embeddings"


class DatasetEntry(Struct, frozen=True):
    """`id` changes when anything in the data set does, and `records` names the folder of its uses and items.

    It has the first `k` senses of each word, from `inventory`. `source` is its file as the user named it.
    """

    id: str
    records: str
    inputs_id: str
    lang: str
    uses: int
    items: int
    slots: int
    rated: int
    source: str
    reading: Reading
    k: int = 0
    inventory: str | None = None
    wordnet: str | None = None


class BuildState(Struct, frozen=True):
    """A data set under a model. It is ready once `dataset_id` is that of the data set as it stands.

    `space` is its sense space: None where it `wants_space`, but the model lacks one or its layers.
    `has_candidates` says that the gloss contexts of all its words' senses are encoded, so that it can be tagged.
    They are in the data set's inventory or, from the extended wordnet, in this `inventory`.
    Where it `pools_glosses`, each is stored as the one mean of the layers that the space reads.
    A corpus `in_int8` has vectors of its own, whatever its model's precision. Pairs never read those.
    `use_index` names the FAISS index of its last layer, which many single uses get.
    """

    dataset_id: str | None = None
    has_glosses: bool = False
    sense_index: str | None = None
    gloss_template: str | None = None
    cut_texts: int = 0
    unknown_targets: int = 0
    wants_space: bool = False
    space: str | None = None
    has_candidates: bool = False
    use_index: str | None = None
    keep: str = LAYERS
    inventory: str | None = None
    pools_glosses: bool = False
    in_int8: bool = False

    @property
    def has_senses(self) -> bool:
        return self.has_glosses or self.has_candidates


class ModelEntry(Struct, frozen=True):
    """`statistics` names, for each language, the artefact that standardises its vectors.

    `signature` is a little of its output for a fixed input, by which a copy under another revision is known.
    `precision` is that of its first vectors, and `computed_in` has any that later ones were made in too.
    `space` is the sense space that a new data set gets. `handling` names what the encoder did for this model alone.
    """

    revision: str
    precision: str
    layers: list[int]
    depth: int
    width: int
    left_to_right: bool
    device: str
    libraries: dict[str, str]
    datasets: dict[str, BuildState] = {}
    statistics: dict[str, str] = {}
    signature: list[float] = []
    space: str | None = None
    computed_in: list[str] = []
    marks: str = ""
    prefix: str = ""
    handling: list[str] = []

    @property
    def id(self) -> str:
        framing = [self.marks, self.prefix] if self.marks or self.prefix else []
        return digest(self.revision, self.precision, self.layers, *framing, *self.handling)

    def precision_of(self, dataset: str) -> str:
        return "int8" if self.datasets[dataset].in_int8 else self.precision

    def with_build_states(self, build_states: dict[str, BuildState]) -> "ModelEntry":
        return replace(self, datasets=self.datasets | build_states)


class TopicState(Struct, frozen=True):
    """A sentence encoder that has read a data set's short texts. It is current while `made_from` is."""

    revision: str
    precision: str
    width: int
    made_from: str

    @property
    def id(self) -> str:
        return digest(self.revision, self.precision, "topics")


class SystemEntry(Struct, frozen=True):
    """A system to keep scored: its recipe as TOML (None for a built-in one), and the user's options."""

    recipe: str | None = None
    dev: list[str] = []
    allow_missing: bool = False
    file: FileStamp | None = None


class Manifest(Struct, frozen=True):
    """`inventories` gives each one's folder. `topics` are by data set, and then by sentence encoder.

    `vector_folders` lists, by model, every folder that a build has begun, so that removal finds those of other
    precisions and of failed builds too. `discarded` lists the paths that a removal has yet to delete.
    """

    datasets: dict[str, DatasetEntry] = {}
    inventories: dict[str, str] = {}
    models: dict[str, ModelEntry] = {}
    topics: dict[str, dict[str, TopicState]] = {}
    methods: list[str] = []
    systems: dict[str, SystemEntry] = {}
    vector_folders: dict[str, list[str]] = {}
    discarded: list[str] = []

    def dataset(self, name: str | None) -> str:
        """A data set's name, checked. None stands for the only one."""
        return _one_of("data set", name, list(self.datasets), "--dataset")

    def paired_dataset(self, name: str | None) -> str:
        """As dataset(), for a question about pairs."""
        if name is None and len(paired := self.paired_datasets()) == 1:
            return paired[0]
        if not self.datasets[name := self.dataset(name)].items:
            raise InputError(
                f"{name} holds single uses, and has no pairs to score. See the view `uses`, "
                "or build a table with the columns context1 and context2."
            )
        return name

    def paired_datasets(self) -> list[str]:
        return [name for name, entry in self.datasets.items() if entry.items]

    def model(self, name: str | None, dataset: str) -> str:
        """The name of a model that is ready for the data set. None stands for the only one."""
        fix = f"These are the models built for {dataset}; add one with `ctxsim index build --model`."
        return _one_of("model", name, self.ready_models(dataset), "--model", fix)

    def model_or_first(self, name: str | None, dataset: str) -> str:
        """As model(), for a look at the data, where any model will do for a start."""
        ready = self.ready_models(dataset)
        if name is None and len(ready) > 1:
            log.warning("Showing %s. --model chooses among %s.", ready[0], ", ".join(ready))
            return ready[0]
        return self.model(name, dataset)

    def ready_models(self, dataset: str) -> list[str]:
        current = self.datasets[dataset].id
        return [
            name
            for name, model in self.models.items()
            if model.datasets.get(dataset, BuildState()).dataset_id == current
        ]

    def largest_k(self, model: str, dataset: str) -> int:
        """How many senses of each word can be scored."""
        return self.datasets[dataset].k if self.models[model].datasets[dataset].has_glosses else 0

    def made_from(self, dataset: str, model: str) -> str:
        """Changes whenever the model's scores on the data set would."""
        build_state = self.models[model].datasets[dataset]
        space = [build_state.space, build_state.has_candidates] if build_state.space else []
        space += [build_state.inventory] if build_state.inventory else []
        keep = [] if build_state.keep == LAYERS else [build_state.keep]
        int8 = ["int8"] * build_state.in_int8
        return digest(SCORING_VERSION, self.datasets[dataset].id, self.models[model].id, *space, *keep, *int8)

    def topics_made_from(self, dataset: str, tagger: str) -> str:
        return digest(self.datasets[dataset].id, self.models[tagger].datasets[dataset].inventory)

    def topic_models(self, dataset: str, tagger: str) -> dict[str, TopicState]:
        """Those that have read the data set as it stands, with the senses that this model tags it with."""
        current = self.topics_made_from(dataset, tagger)
        return {name: state for name, state in self.topics.get(dataset, {}).items() if state.made_from == current}

    def with_topics(self, dataset: str, name: str, state: TopicState) -> "Manifest":
        topics = self.topics | {dataset: self.topics.get(dataset, {}) | {name: state}}
        return replace(self, topics=topics).with_vector_folder(name, state)

    def input_files(self) -> list[str]:
        """The user's files that the data sets were read from."""
        readings = [entry.reading for entry in self.datasets.values()]
        return [path for reading in readings for path in (reading.path, *(stamp.path for stamp in reading.files))]

    def edited_files(self, dataset: str) -> list[str]:
        """Those that differ from what was read. A file that has since become another data set is that one's."""
        edited = [stamp.path for stamp in self.datasets[dataset].reading.files if stamp.is_edited()]
        others = (stamp for entry in self.datasets.values() for stamp in entry.reading.files if stamp.path in edited)
        reused = {stamp.path for stamp in others if stamp.is_current()}
        return [path for path in edited if path not in reused]

    def with_model(self, name: str, model: ModelEntry) -> "Manifest":
        return replace(self, models=self.models | {name: model})

    def with_vector_folder(self, name: str, model: ModelEntry | TopicState) -> "Manifest":
        folders = sorted({*self.vector_folders.get(name, ()), model.id})
        return replace(self, vector_folders=self.vector_folders | {name: folders})

    def without_dataset(self, name: str) -> "Manifest":
        models = {key: replace(model, datasets=without(model.datasets, name)) for key, model in self.models.items()}
        systems = {
            key: replace(system, dev=[dev for dev in system.dev if dev != name]) for key, system in self.systems.items()
        }
        datasets, topics = without(self.datasets, name), without(self.topics, name)
        return replace(self, datasets=datasets, models=models, topics=topics, systems=systems)

    def without_model(self, name: str) -> "Manifest":
        models, folders = without(self.models, name), without(self.vector_folders, name)
        topics = {dataset: without(states, name) for dataset, states in self.topics.items()}
        return replace(self, models=models, topics=topics, vector_folders=folders)

    def inventories_of(self, dataset: str) -> set[str]:
        build_states = (model.datasets[dataset] for model in self.models.values() if dataset in model.datasets)
        return set(filter(None, [self.datasets[dataset].inventory, *(state.inventory for state in build_states)]))

    def tagged_from(self, dataset: str, model: str) -> str | None:
        """The source of the senses that a model tags a data set with."""
        inventory = self.models[model].datasets[dataset].inventory
        return inventory.partition(": ")[2] if inventory else self.datasets[dataset].wordnet

    def without_spare_inventories(self) -> "Manifest":
        used = {name for dataset in self.datasets for name in self.inventories_of(dataset)}
        return replace(self, inventories={name: folder for name, folder in self.inventories.items() if name in used})


def without(entries: dict, name: str) -> dict:
    return {key: entry for key, entry in entries.items() if key != name}


def _one_of(kind: str, name: str | None, known: list[str], flag: str, fix: str = "") -> str:
    if name is None and len(known) == 1:
        return known[0]
    if name is None:
        choice = f"Name one with {flag}: {', '.join(known)}." if known else "Add one with `ctxsim index build`."
        raise InputError(f"The index has {len(known)} {kind}s to choose from. {choice}")
    if name not in known:
        raise unknown(kind, name, known, fix)
    return name
