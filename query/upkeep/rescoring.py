"""`ctxsim score`: more methods and systems, from the stored vectors."""

from msgspec.structs import replace

from ctxsim.query.api.errors import InputError, warn_of_skipped
from ctxsim.query.publishing import publish
from ctxsim.query.publishing.systems import sync_systems
from ctxsim.query.scoring.names import Method
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.writing import writing
from ctxsim.query.systems.registry import with_systems


def score(layout: Layout, methods: list[str], systems: list[str], dev: list[str], allow_missing: bool) -> None:
    if (dev or allow_missing) and not systems:
        raise InputError("--dev and --allow-missing are options of a system. Name one with --system.")
    with writing(layout) as contents:
        for name in dev:
            contents.manifest.paired_dataset(name)
        manifest, asked = with_systems(contents.manifest, systems, allow_missing, dev)
        for method in methods:
            _check_method(contents, method)
        contents = contents.with_manifest(replace(manifest, methods=list(dict.fromkeys(manifest.methods + methods))))

        def require_runs(connection: Connection) -> None:
            refusals = sync_systems(connection, contents, anew=[system.name for system in asked]) if asked else {}
            for system in asked:
                warn_of_skipped([refusals.get((dataset, system.name)) for dataset in manifest.paired_datasets()])

        publish(contents, require_runs, again=methods if methods or systems else None)


def _check_method(contents: Contents, method: str) -> None:
    Method.named(method)
    manifest = contents.manifest
    available = [
        contents.scorer(dataset, model).available
        for dataset in manifest.paired_datasets()
        for model in manifest.ready_models(dataset)
    ]
    if not available:
        raise InputError("The index has no vectors of pairs yet. Run `ctxsim index build`.")
    warn_of_skipped([found.why_not(found.usual_layer(method), method) for found in available])
