"""The `featurefn` command. Subcommands come from entry points, and are imported only when used."""

import errno
import gc
import io
import logging
import os
import signal
import sys

import click

from featurefn.errors import InputError
from featurefn.runtime import torchrun
from featurefn.runtime.plugins import all_entry_points

GROUP = "featurefn.commands"
SIGNALLED = 128  # plus a signal's number, the status after it


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(all_entry_points().select(group=GROUP).names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return next((entry.load() for entry in all_entry_points().select(group=GROUP, name=cmd_name)), None)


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


class Terminated(BaseException):
    """Raised by a signal that asks the command to end, so that it tidies up as after Ctrl-C."""


def _terminate(number: int, frame: object) -> None:
    raise Terminated(number)


def main(arguments: list[str] | None = None) -> int:
    try:
        return int(featurefn.main(arguments, "featurefn", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "featurefn"
        return _failed(f"{error.format_message()} See `{command} --help`.", 2)
    except click.Abort:
        return _failed("interrupted", SIGNALLED + signal.SIGINT)
    except Terminated as ending:
        return _failed("terminated", SIGNALLED + ending.args[0])
    except MemoryError:
        return _failed("out of memory; use less data at a time, or a larger machine", 1)
    except (InputError, OSError) as error:
        is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "; make room beside the output and in $TMPDIR, and run this again. Earlier files are whole"
        return _failed(f"{error}{remedy * is_full}", 1)


def _failed(message: str, status: int) -> int:
    click.echo(f"featurefn: {' '.join(message.splitlines())}", err=True)
    return status


def run() -> None:
    """`main`, with the settings that only a process of our own may change."""
    # Scoring runs BLAS inside its own threads; a second pool would only spin while the command starts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # our data is in arrays, and imports alone would set off dozens of collections
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are UTF-8 in any locale, as our files are
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup has it ignored
            signal.signal(number, _terminate)
    status = main()
    if status > SIGNALLED:  # our files are tidied by now, and Python would wait for each thread's task
        os._exit(status)
    gc.freeze()  # or Python would search all modules for garbage on its way out
    sys.exit(status)


if __name__ == "__main__":
    run()
