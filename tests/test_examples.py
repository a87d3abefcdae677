import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(script, *arguments):
    """The script's output, and the BLEU and HWCM that it prints for before and after."""
    out = subprocess.run(
        [sys.executable, EXAMPLES / script, *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    rows = out.partition("before and after\n")[2].splitlines()[1:3]
    return out, [[float(cell) for cell in row.split()[-2:]] for row in rows]


def test_the_demo_improves_both_metrics(tmp_path):
    out, (before, after) = run("demo.py", tmp_path)
    assert after[0] > before[0] + 3 and after[1] > before[1] + 3
    assert all(part in out for part in ("synthetic", "Syntax0=", "Insertion0=", "entropy difference"))
    assert float(out.partition("after tuning\n")[2].splitlines()[2].split()[-2]) > 80


def test_the_job_runs_on_a_users_files(toy, tmp_path):
    arguments = ["-f", toy / "moses.ini", "-o", tmp_path, "--train"]
    arguments += [toy / f"train.{name}" for name in ("src.conllu", "tgt.conllu", "align")]
    for split in "dev", "test":
        arguments += [f"--{split}", *(toy / f"{split}.{name}" for name in ("nbest", "src.conllu", "tgt.conllu"))]
    _, (before, after) = run("rerank.py", *arguments)
    assert after[0] > before[0]
