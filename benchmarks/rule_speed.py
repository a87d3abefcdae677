"""Extracts a corpus's rules, and gives the time, the memory and the peak use of disk. Needs Linux.

With --older, another version of featurefn does the same in turn, and the tables are compared array for array.
Larger corpora are copies with renamed words, as in scaling.py. The time is that of `extract_rules` alone, the least
of the repeats. The memory is the whole process's. The disk is sampled every 10 ms, and includes the table.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from common import markdown
from safetensors import safe_open
from scaling import Inputs

EXTRACT = """
import importlib, importlib.util, json, re, sys, time
from featurefn.trees import read_parallel

package = "featurefn.rules" if importlib.util.find_spec("featurefn.rules") else "featurefn.decoder"  # in 0.2.0
extract_rules = importlib.import_module(f"{package}.extraction").extract_rules
pairs = read_parallel(*sys.argv[1:4])
cpu = time.process_time()
wall = time.perf_counter()
extract_rules(pairs, sys.argv[4], threads=int(sys.argv[5]))
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
print(json.dumps({"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall, "memory": peak}))
"""


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds
    wall: float
    memory: int  # bytes
    disk: int
    table: int


def disk_in_use(pid, folder):
    """By the files in the folder that the process has open, whether or not they have a name."""
    sizes = {}
    with suppress(OSError):  # the process has ended
        for descriptor in os.scandir(f"/proc/{pid}/fd"):
            with suppress(OSError):  # the file has been closed
                if os.readlink(descriptor).startswith(f"{folder}/"):
                    status = descriptor.stat()
                    sizes[status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())


def extract(python, corpus, table, threads):
    """`table` is in a folder of its own."""
    table.unlink(missing_ok=True)
    command = [python, "-P", "-c", EXTRACT, *corpus, table, str(threads)]
    disk = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            disk = max(disk, disk_in_use(process.pid, table.parent))
            time.sleep(0.01)
        if process.returncode:
            sys.exit(f"{python} failed")
        size = table.stat().st_size
        return Cost(**json.load(process.stdout), disk=max(disk, size), table=size)


def differences(table, older_table):
    """The names of the arrays, and "settings", in which two tables differ."""
    with safe_open(table, "numpy") as ours, safe_open(older_table, "numpy") as theirs:
        names, older_names = ({name for name in file.keys() if name[0] != "_"} for file in (ours, theirs))  # noqa: SIM118
        found = sorted(names ^ older_names)
        for name in sorted(names & older_names):
            array = ours.get_tensor(name)
            older_array = theirs.get_tensor(name)
            if array.dtype != older_array.dtype or not np.array_equal(array, older_array):
                found.append(name)
        settings, older_settings = (json.loads(file.metadata()["featurefn"])["settings"] for file in (ours, theirs))
        return found + ["settings"] * (settings != older_settings)


def cells(cost):
    return [
        f"{cost.cpu:.1f} s",
        f"{cost.wall:.1f} s",
        f"{cost.memory / 1e6:.0f} MB",
        f"{cost.disk / 1e6:.0f} MB",
        f"{cost.table / 1e6:.0f} MB",
        f"{cost.disk / cost.table:.2f}",
    ]


def measure(pythons, corpus, folder, threads, repeats):
    """A row for each version."""
    tables = {version: folder / version / "rules" for version in pythons}
    runs = {version: [] for version in pythons}
    for table in tables.values():
        table.parent.mkdir()
    for _ in range(repeats):
        for version, python in pythons.items():
            runs[version].append(extract(python, corpus, tables[version], threads))
    best = {version: min(costs, key=lambda cost: cost.cpu) for version, costs in runs.items()}
    if "older" not in pythons:
        return [["this", *cells(best["this"]), "", ""]]
    different = differences(tables["this"], tables["older"])
    verdict = f"no: {', '.join(different)}" if different else "yes"
    return [
        ["older", *cells(best["older"]), "", ""],
        ["this", *cells(best["this"]), f"{best['older'].cpu / best['this'].cpu:.1f}x", verdict],
    ]


@click.command(help=__doc__)
@click.option("--train", nargs=3, required=True, metavar="SRC TGT ALIGN")
@click.option("--older", metavar="PYTHON", help="The Python of an environment that has the other version.")
@click.option("--copies", multiple=True, default=[1], show_default=True)
@click.option("--threads", default=1, show_default=True)
@click.option("--repeats", default=1, show_default=True)
def main(train, older, copies, threads, repeats):
    pythons = {"older": older, "this": sys.executable} if older else {"this": sys.executable}
    rows = []
    for n in copies:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name).resolve()
            inputs = Inputs(folder, n)
            corpus = [
                inputs.trees(train[0], renamed=True),
                inputs.trees(train[1], renamed=True),
                inputs.lines(train[2]),
            ]
            rows += [[f"{n}x", *row] for row in measure(pythons, corpus, folder, threads, repeats)]
    header = ["Corpus", "Version", "CPU", "Wall", "Memory", "Peak disk", "Table", "Disk / table", "Speed", "Equal"]
    print(markdown(header, rows))


if __name__ == "__main__":
    main()
