"""`featurefn features`"""

import inspect

import click

from featurefn.errors import InputError
from featurefn.features import available_features, load_feature
from featurefn.features.config import FeatureLine, read_config
from featurefn.features.conformance import check_feature
from featurefn.features.registry import feature_class, parameters_of
from featurefn.trees import read_parallel, read_trees


def _option(name: str, parameter: inspect.Parameter) -> str:
    default = parameter.default
    if default is parameter.empty:
        return f"{name}=..."
    shown = str(default).lower() if isinstance(default, bool) else "..." if default in (None, "") else default
    return f"[{name}={shown}]"


def _describe(type: str) -> str:
    line = FeatureLine("installed features", 0, type, type, {}, ())
    try:
        parameters = parameters_of(line)
        summary = (inspect.getdoc(feature_class(line)) or "").partition("\n")[0]
    except InputError as error:
        return f"{type}\n    {error}"
    options = " ".join(_option(name, parameter) for name, parameter in parameters.items() if name != "threads")
    return "\n".join([type, *(click.wrap_text(text, 100, "    ", "    ") for text in (summary, options) if text)])


@click.command()
@click.option("--check", metavar="INI", help="Test this configuration's features against the protocol instead.")
@click.option("--trees", metavar="TREES", help="The translations to test on.")
@click.option("--source", nargs=2, metavar="SRC ALIGN", help="Their source trees and links, if a feature needs them.")
def features(check: str | None, trees: str | None, source: tuple[str, str] | None) -> None:
    """List the installed features with their options, or test some.

    \b
    Example: featurefn features --check my.ini --trees dev.de.conllu
    """
    if not check:
        click.echo("\n".join(map(_describe, sorted(available_features()))))
        return
    if not trees:
        raise click.UsageError("--check needs --trees.")
    data = read_parallel(source[0], trees, source[1]) if source else read_trees(trees)
    for name, line in read_config(check).features.items():
        if line.type != "TreeRules":
            try:
                click.echo(f"{name}: {', '.join(check_feature(load_feature(line), data))}")
            except AssertionError as error:
                raise line.error(f"{name} breaks the protocol: {error}") from None
