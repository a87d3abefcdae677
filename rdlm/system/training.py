"""From aligned trees to a system folder: rules, and the model of every feature."""

import tempfile
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from featurefn import insertion
from featurefn.decoder.feature import START_WEIGHTS
from featurefn.errors import InputError
from featurefn.io.files import PathLike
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


def train_system(
    pairs: ParallelTrees, dev: ParallelTrees | None, folder: PathLike, recipe: SystemRecipe | None = None
) -> Path:
    """Writes the folder, which may be moved, and returns its `system.ini`. An interrupted run resumes."""
    recipe, config = recipe or SystemRecipe(), Path(folder, "system.ini")
    try:
        config.parent.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be a system's folder ({error.strerror}); choose another", folder) from None
    names = "rules", "ngram", "neural", "rdlm", "insertion", config.name
    if not config.exists() and (taken := [name for name in names if Path(folder, name).exists()]):
        raise InputError(f"holds {taken[0]!r} and is not a system's folder; choose another", folder)
    with resumable(config) as checkpoints, tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as aside:
        run = replace(recipe.run, checkpoints=checkpoints)
        networks, dev_target = Recipe(None, recipe.epochs, recipe.design, run), dev.target if dev else None
        if not torchrun.rank():
            with dask_map(recipe.dask) if recipe.dask else nullcontext() as mapper:
                extract_rules(pairs, Path(aside, "rules"), recipe.extraction, mapper, run.threads)
            train_kneser_ney(pairs.target).save(Path(aside, "ngram"))
        train_neural(pairs.target, dev_target, recipe=networks).save(Path(aside, "neural"))
        train(pairs.target, dev_target, recipe.context, networks).save(Path(aside, "rdlm"))
        insertion.train(pairs, dev, epochs=recipe.epochs, run=run).save(Path(aside, "insertion"))
        write_lines(Path(aside, config.name), [CONFIG])
        for name in () if torchrun.rank() else names:
            Path(aside, name).replace(Path(folder, name))
    return config
