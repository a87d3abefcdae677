"""The `featurefn` command. Subcommands come from entry points, and are imported only when used."""

import errno
import gc
import logging
import os
import sys
from importlib.metadata import entry_points

import click

from featurefn.errors import InputError
from featurefn.runtime import torchrun

GROUP = "featurefn.commands"
INTERRUPTED = 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group=GROUP).names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return next((entry.load() for entry in entry_points(group=GROUP, name=cmd_name)), None)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="featurefn")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress or messages, only errors.")
def featurefn(quiet: bool) -> None:
    """Syntax features for machine translation: train them, tune them, rerank with them.

    Any file may be compressed, and - is stdin.
    """
    logging.basicConfig(
        format="%(message)s", level=logging.ERROR if quiet or torchrun.rank() else logging.INFO, force=True
    )


def main(arguments: list[str] | None = None) -> int:
    # Scoring runs BLAS inside its own threads; a second pool would only spin while the command starts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        return int(featurefn.main(arguments, "featurefn", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "featurefn"
        message, status = f"{error.format_message()} See `{command} --help`.", 2
    except click.Abort:
        message, status = "interrupted", INTERRUPTED
    except MemoryError:
        message, status = "out of memory; use less data at a time, or a larger machine", 1
    except (InputError, OSError) as error:
        is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "; make room beside the output and in $TMPDIR, and run this again. Earlier files are whole"
        message, status = f"{error}{remedy * is_full}", 1
    click.echo(f"featurefn: {' '.join(message.splitlines())}", err=True)
    return status


def run() -> None:
    gc.set_threshold(100_000)  # our data is in arrays, and imports alone would set off dozens of collections
    status = main()
    if status == INTERRUPTED:  # our files are tidied by now, and Python would wait for each thread's task
        os._exit(status)
    gc.freeze()  # or Python would search all modules for garbage on its way out
    sys.exit(status)


if __name__ == "__main__":
    run()
