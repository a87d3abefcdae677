"""One self-contained HTML page that compares translations."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
lazy import jinja2

from featurefn.arrays import Doubles
from featurefn.io.files import PathLike
from featurefn.io.output import write_lines
from featurefn.lm import LanguageModel
from featurefn.metrics.bootstrap import spell_p
from featurefn.metrics.references import References
from featurefn.trees import Trees

SHOWN = 10  # sentences in each list
DARKEST = 15  # nats


def _arcs(trees: Trees | None, n: int) -> list[dict[str, Any]]:
    """Each arc of one tree, with a level above all that it spans."""
    arcs = []
    heights = np.zeros(n, int)  # over the gap after each word
    if trees is None or len(trees.words) != n:
        return []
    for word, head in sorted(enumerate(trees.heads.tolist()), key=lambda arc: abs(arc[0] - arc[1])):
        if head >= 0:
            low, high = sorted((word, head))
            heights[low:high] = level = heights[low:high].max() + 1
            arcs.append({"word": word, "head": head, "level": int(level), "label": trees.symbols[trees.labels[word]]})
    return arcs


def _sentence(output: References, index: int, model: LanguageModel | None) -> dict[str, Any]:
    one = output.translations.take([index])
    view = one.trees if model and model.needs_trees else one.text
    (tokens,) = (one.text if one.trees is None else one.trees).tokens()
    surprisals = [None] * len(tokens)
    if model and view is not None and len(view.words) == len(tokens):
        scores = model.word_scores(view, spread=True)
        surprisals = (-scores.word - (0 if scores.label is None else scores.label)).tolist()
    widths = np.array([max(len(token) + sum(c >= "\u2e80" for c in token), 4) + 1 for token in tokens])
    words = [
        {"text": token, "surprisal": surprisal, "width": width, "middle": middle}
        for token, surprisal, width, middle in zip(
            tokens, surprisals, widths, widths.cumsum() - widths / 2, strict=True
        )
    ]
    return {"name": output.name, "words": words, "width": widths.sum(), "arcs": _arcs(one.trees, len(tokens))}


def write_report(
    path: PathLike,
    rows: Sequence[dict[str, Any]],
    references: References,
    outputs: Sequence[References],
    scores: Sequence[Doubles],
    model: LanguageModel | None,
) -> None:
    """Each output is set beside the first, on the sentences whose chrF `scores` changed most; a lone one shows its
    worst."""

    def section(title: str, order: Any, *systems: int) -> dict[str, Any]:
        cases = [
            {
                "number": index,
                "reference": _sentence(references, index, model),
                "outputs": [_sentence(outputs[s], index, model) | {"chrf": scores[s][index]} for s in systems],
            }
            for index in order[:SHOWN].tolist()
        ]
        return {"title": title, "cases": cases}

    sections = [section("Lowest chrF", np.argsort(scores[0], kind="stable"), 0)] if len(outputs) == 1 else []
    for other in range(1, len(outputs)):
        for title, change in ("Most improved", scores[0] - scores[other]), ("Most worsened", scores[other] - scores[0]):
            order = np.argsort(change, kind="stable")[: np.count_nonzero(change < 0)]
            sections.append(section(f"{title} in {outputs[other].name}", order, 0, other))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["p"] = spell_p
    template = environment.from_string(files("tuning.evaluation").joinpath("report.html").read_text("utf-8"))
    page = template.render(rows=rows, references=references, sections=sections, shaded=bool(model), darkest=DARKEST)
    write_lines(path, [page])
