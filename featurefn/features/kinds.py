"""The kinds of model that a file may hold. Built-in kinds are found as plug-ins are."""

from dataclasses import dataclass
from typing import Any

from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.io.modelfile import first_bytes, is_model, open_model, stated_kind
from featurefn.runtime.plugins import installed, load_plugin

GROUP = "featurefn.models"


@dataclass(frozen=True)
class ModelKind:
    """Its entry point is named after the kind in its files' headers."""

    loader: str  # `module:function` of a path; named, so that only the kind in use is imported
    feature: str  # the type of the feature line that takes such a file as its `path`
    is_language_model: bool = False
    foreign_sign: bytes | None = None  # stands near the start of another program's file that the loader reads too

    def load(self, path: PathLike) -> Any:
        return load_plugin(self.loader)(path)


NGRAM = ModelKind("featurefn.lm.loading:load_ngram_model", "KENLM", is_language_model=True)
INSERTION = ModelKind("featurefn.insertion.model:InsertionModel.load", "InsertionPosition")
RULES = ModelKind("featurefn.rules.table:RuleTable.load", "TreeRules")


def model_kinds() -> dict[str, ModelKind]:
    """Each installed kind, by name."""
    return {name: load_plugin(name, GROUP) for name in installed(GROUP)}


def kind_of(path: PathLike, kinds: dict[str, ModelKind] | None = None) -> ModelKind:
    """That of a file, which must be one of `kinds`; by default, any. Only the start of the file is read.

    Another program's file with no known sign counts as an n-gram model, since anything may come before ARPA's data.
    """
    kinds = model_kinds() if kinds is None else kinds
    start = first_bytes(path)
    if not is_model(start):
        found = next((kind for kind in kinds.values() if kind.foreign_sign and kind.foreign_sign in start), NGRAM)
        if found not in kinds.values():
            raise InputError(f"this is not a featurefn model; give one of kind {' or '.join(kinds)}", path)
        return found
    if (name := stated_kind(start)) in kinds:
        return kinds[name]
    with open_model(path, *kinds) as file:  # which says what is wrong with it
        return kinds[file.kind]
