"""Running and timing programs, Moses among them."""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

FEATUREFN = [sys.executable, "-m", "featurefn"]


@dataclass(frozen=True)
class Cost:
    cpu: float  # user and system seconds
    wall: float
    megabytes: float  # peak resident memory
    output: str  # stdout and stderr


# A child starts with its parent's peak memory, so a small process in between starts the timed one.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
wall = time.perf_counter() - start
print(f"\\n{os.waitstatus_to_exitcode(status)} {usage.ru_utime + usage.ru_stime} {wall} {usage.ru_maxrss / 1024}")
"""


def run(command, status=0):
    with tempfile.TemporaryFile("w+") as output:
        launcher = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        subprocess.run(launcher, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        output.seek(0)
        text, _, figures = output.read().rstrip("\n").rpartition("\n")
    if figures.split()[0] != str(status):
        sys.exit(f"{command[0]} failed:\n{text[-2000:]}\n{figures}")
    return Cost(*map(float, figures.split()[1:]), text)


def moses_scores(moses, lines, trees, exact=False):
    """The cost of Moses scoring bracket trees with the RDLM of these moses.ini lines. Its output is their scores."""
    options = f"debug_path={trees} normalize_head_lm={exact:d} normalize_label_lm={exact:d}"
    config = Path(f"{trees}.ini")
    config.write_text("[input-factors]\n0\n[search-algorithm]\n3\n" + lines.replace("RDLM ", f"RDLM {options} ", 1))
    cost = run([moses, "-f", config, "-threads", "1"], status=1)  # it exits with 1 after scoring a file
    return replace(cost, output="\n".join(map(" ".join, re.findall(r"head LM: (\S+)label LM: (\S+)", cost.output))))


def markdown(header, rows):
    """A table whose first column is text."""
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n"
