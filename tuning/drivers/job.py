"""What every way of tuning starts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from featurefn.arrays import Array
from featurefn.features.config import Config, read_config
from featurefn.features.registry import files_of
from featurefn.features.saving import Paths, moved_paths
from featurefn.io.files import PathLike, as_paths
from featurefn.io.output import check_output
from featurefn.metrics import Metric, parse_metric
from featurefn.metrics.comparison import Comparison
from featurefn.metrics.references import References
from featurefn.metrics.sources import check_tree_scheme, check_tree_sources
from featurefn.nbest import ListOptions, NBest, Reading
from featurefn.symbols import Symbols
from featurefn.text import Parser
from featurefn.trees import Sentences, Trees, read_trees
from featurefn.trees.coverage import schemes_checked
from featurefn.trees.pairing import check_words
from tuning.optimisers.mira import MiraSettings


@dataclass(frozen=True)
class TuningOptions:
    source: PathLike | None = None  # trees, for the features that read them
    metric: str | Metric = "bleu"
    settings: MiraSettings | None = None
    parser: Parser | None = None  # gives trees to references and candidates that have none
    format: str | None = None  # of the source
    list_format: str | None = None
    reference_format: str | None = None
    threads: int | None = None
    any_scheme: bool = False  # go on with trees whose tags or labels are of another scheme


@dataclass(frozen=True)
class Job:
    config: Config
    reference: Sequence[PathLike]
    output: PathLike
    paths: Paths  # of models, as the output must have them
    metric: Metric
    settings: MiraSettings
    options: TuningOptions

    @classmethod
    def checked(
        cls,
        config: PathLike,
        reference: PathLike | Sequence[PathLike],
        output: PathLike,
        keywords: dict[str, Any],
        nbest: PathLike | None = None,
    ) -> Self:
        options = TuningOptions(**keywords)
        metric = parse_metric(options.metric)
        given = read_config(config)
        settings = options.settings or MiraSettings()
        job = cls(given, as_paths(reference), output, moved_paths(given, output), metric, settings, options)
        check_output(output, [config, nbest, *job.inputs])
        return job

    @property
    def inputs(self) -> list[PathLike]:
        """The files besides the configuration and the list."""
        source, parser = self.options.source, self.options.parser
        return [*files_of(self.config), *self.reference, *filter(None, [source]), *(parser.files if parser else ())]

    def read_references(self, symbols: Symbols | None = None) -> References:
        options, metric = self.options, self.metric
        parser = options.parser if metric.needs_trees or metric.needs_morphology else None
        reading = Reading(options.reference_format, metric.needs_trees, parser, option="--reference-format")
        return References.read(self.reference, reading, symbols)

    def read_source(self) -> Trees | None:
        options = self.options
        return None if options.source is None else read_trees(options.source, options.format, for_insertion=True)

    def list_options(self, is_fresh: bool = False) -> ListOptions:
        own = self.options
        return ListOptions(self.read_source(), own.list_format, own.parser, own.threads, own.any_scheme, is_fresh)


class Judge:
    """Gives the metric's statistics of a tuning set's candidates, batch by batch, and refuses what cannot be right."""

    def __init__(self, job: Job, references: References) -> None:
        self._job = job
        self._references = references
        self._comparison: Comparison | None = None
        self._firsts: list[Sentences] = []  # each sentence's first candidate
        self._kinds: dict[tuple[bool, bool], NBest] = {}  # a batch for each way that trees were come by

    def _check_trees(self, lists: NBest) -> None:
        has_tree = lists.given.tree[lists.words.lengths > 0]
        if self._kinds.setdefault((bool(has_tree.any()), bool(has_tree.all())), lists) is not lists:
            return
        check_tree_sources([*self._kinds.values()], self._job.options.parser)
        trees = lists.translations.trees
        references = self._references
        if trees is not None and references.trees is not None:
            with schemes_checked(self._job.options.any_scheme):
                check_tree_scheme(trees.take(lists.offsets[:-1]), lists.origin.path, references.trees, references.name)

    def statistics(self, lists: NBest) -> Array:
        metric = self._job.metric
        self._comparison = self._comparison or Comparison.between(lists, self._references, [metric])
        if metric.needs_trees:
            self._check_trees(lists)
        batch = self._comparison.translations(lists)
        self._firsts.append(batch.text.take(lists.offsets[:-1]))
        return metric.statistics(batch, self._comparison.references)

    def finish(self, name: PathLike) -> None:
        """After the last batch."""
        assert self._comparison is not None
        for each in self._comparison.references.each:
            check_words(Sentences.join(self._firsts), name, each.text, each.name)
