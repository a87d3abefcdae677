"""From aligned trees to a system folder: rules, and the model of every feature."""

import logging
import os
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from featurefn import insertion
from featurefn.decoder.feature import START_WEIGHTS
from featurefn.errors import InputError
from featurefn.io.files import PathLike
from featurefn.io.modelfile import first_bytes, is_model
from featurefn.io.output import write_lines
from featurefn.lm.kneser_ney import train_kneser_ney
from featurefn.rules.extraction import ExtractionSettings, extract_rules
from featurefn.runtime import torchrun
from featurefn.runtime.cluster import dask_map
from featurefn.runtime.resuming import resumable
from featurefn.training.design import Design
from featurefn.training.schedule import Run
from featurefn.trees import ParallelTrees
from rdlm.events import Context
from rdlm.recipes import Recipe, train, train_neural

log = logging.getLogger(__name__)

MODELS = "rules", "ngram", "neural", "rdlm", "insertion"
CONFIG = f"""\
[feature]
TreeRules name=Rules0 path=rules
KENLM name=LM0 path=ngram
NeuralLM path=neural
RDLM path=rdlm
InsertionPosition path=insertion

[weight]
Rules0= {" ".join(map(str, START_WEIGHTS.values()))}
LM0= 0.08
NeuralLM0= 0.09
RDLM0= 0.03 0.01
InsertionPosition0= 0.02 0"""


@dataclass(frozen=True)
class SystemRecipe:
    """Its networks are smaller than those trained alone, since search asks them for millions of scores."""

    design: Design = field(default_factory=lambda: Design(embedding=128, hidden=384))
    context: Context = field(default_factory=lambda: Context(left=2))
    epochs: float | None = None
    extraction: ExtractionSettings = field(default_factory=ExtractionSettings)
    run: Run = field(default_factory=Run)
    dask: str | None = None  # for extracting rules; see `dask_map`


def _prepare(config: Path) -> None:
    """Makes the folder, and refuses one where training would replace anything but a system's models."""
    folder = config.parent
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be a system's folder ({error.strerror}); choose another", folder) from None
    for path in (folder / name for name in MODELS):
        if path.exists() and not config.exists():
            raise InputError(f"holds {path.name!r} and is not a system's folder; choose another", folder)
        if path.exists() and not (path.is_file() and is_model(first_bytes(path))):
            raise InputError("is not a model file, and training would replace it; move it, or change folder", path)


def _set_aside(tuned: Path) -> None:
    names = (tuned.with_name(f"tuned.old{number if number > 1 else ''}.ini") for number in count(1))
    free = next(name for name in names if not os.path.lexists(name))
    tuned.rename(free)
    log.warning("%s was tuned for the old models, and is now %s; tune again", tuned, free.name)


def _install(models: Path, config: Path) -> None:
    """Moves new models beside `config`."""
    if (tuned := config.with_name("tuned.ini")).exists():
        _set_aside(tuned)
    if not config.exists():
        write_lines(config, [CONFIG])
    elif config.read_bytes() != f"{CONFIG}\n".encode():
        log.info("keeping %s as it was edited; delete it before training to get the usual one", config)
    for name in MODELS:
        (models / name).replace(config.with_name(name))


def _train_models(pairs: ParallelTrees, dev: ParallelTrees | None, folder: Path, recipe: SystemRecipe) -> None:
    networks = Recipe(None, recipe.epochs, recipe.design, recipe.run)
    dev_target = dev.target if dev else None
    if not torchrun.rank():
        with dask_map(recipe.dask) if recipe.dask else nullcontext() as mapper:
            extract_rules(pairs, folder / "rules", recipe.extraction, mapper, recipe.run.threads)
        train_kneser_ney(pairs.target).save(folder / "ngram")
    train_neural(pairs.target, dev_target, recipe=networks).save(folder / "neural")
    train(pairs.target, dev_target, recipe.context, networks).save(folder / "rdlm")
    insertion.train(pairs, dev, epochs=recipe.epochs, run=recipe.run).save(folder / "insertion")


def train_system(
    pairs: ParallelTrees, dev: ParallelTrees | None, folder: PathLike, recipe: SystemRecipe | None = None
) -> Path:
    """Writes the folder, which may be moved, and returns its `system.ini`. An interrupted run resumes.

    A `system.ini` that is there is kept. A `tuned.ini` fits the old models, and becomes `tuned.old.ini`.
    """
    recipe = recipe or SystemRecipe()
    config = Path(folder, "system.ini")
    _prepare(config)
    with resumable(config) as checkpoints, tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as aside:
        run = replace(recipe.run, checkpoints=checkpoints)
        _train_models(pairs, dev, Path(aside), replace(recipe, run=run))
        if not torchrun.rank():
            _install(Path(aside), config)
    return config
