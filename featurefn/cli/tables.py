"""Printing results."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import click


def table(rows: Iterable[Mapping[str, Any]], columns: Mapping[str, str]) -> str:
    """Aligned text. `columns` maps each key to its format; "" marks text, and None is shown as a dash."""
    cells: list[Sequence[str]] = [[key.replace("_", " ") for key in columns]]
    cells += [["-" if row[key] is None else format(row[key], spec) for key, spec in columns.items()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligns = [str.rjust if spec else str.ljust for spec in columns.values()]
    return "\n".join(
        "  ".join(map(lambda f, c, w: f(c, w), aligns, row, widths, strict=False)).rstrip() for row in cells
    )


def tab_separated(rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """A header of the keys, then a line per row."""
    for number, row in enumerate(rows):
        if not number:
            yield "\t".join(row)
        yield "\t".join("-" if v is None else f"{v:.3f}" if isinstance(v, float) else str(v) for v in row.values())


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, ensure_ascii=False))
