"""Reranks the beams of google-t5/t5-small, English to German, from plain text. Needs the t5 extra and spaCy's
en_core_web_md and de_core_news_md. A step whose file is in the folder already is passed over.

\b
    python examples/t5.py -o work --train train.en train.de --dev val.en val.de --test test.en test.de
"""

import json
from pathlib import Path

import click

from featurefn.__main__ import main as featurefn
from featurefn.io.files import TextFile
from featurefn.io.output import write_lines

MODEL = "google-t5/t5-small"
PARSERS = {"en": "en_core_web_md", "de": "de_core_news_md"}
CONFIG = """\
[feature]
WordCount
RDLM path=de.rdlm
InsertionPosition path=en-de.insertion

[weight]
WordCount0= 0
RDLM0= 0 0
InsertionPosition0= 0 0"""


def beams(source, size, batch=16):
    """JSON lines, each with the model's length-normalised log-probability."""
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForSeq2SeqLM.from_pretrained(MODEL)
    lines = [f"translate English to German: {line}" for _, line in TextFile(source).lines()]
    order = sorted(range(len(lines)), key=lambda index: len(lines[index]))
    found = []
    for chosen in (order[first : first + batch] for first in range(0, len(order), batch)):
        inputs = tokenizer([lines[index] for index in chosen], return_tensors="pt", padding=True)
        search = {"num_beams": size, "num_return_sequences": size, "max_new_tokens": 2 * inputs.input_ids.shape[1]}
        out = model.generate(**inputs, **search, early_stopping=True, output_scores=True, return_dict_in_generate=True)
        texts = tokenizer.batch_decode(out.sequences, skip_special_tokens=True)
        scores = out.sequences_scores.tolist()
        found += [{"id": chosen[row // size], "text": text, "score": scores[row]} for row, text in enumerate(texts)]
    return (json.dumps(row, ensure_ascii=False) for row in sorted(found, key=lambda row: row["id"]))


def run(*arguments):
    if status := featurefn([str(argument) for argument in arguments]):
        raise SystemExit(status)


@click.command(help=__doc__)
@click.option("--train", nargs=2, required=True, metavar="EN DE")
@click.option("--dev", nargs=2, required=True, metavar="EN DE")
@click.option("--test", nargs=2, required=True, metavar="EN DE")
@click.option("--beam", default=10, show_default=True)
@click.option("-o", "--folder", required=True, type=click.Path(file_okay=False, path_type=Path))
def main(folder, beam, **texts):
    def make(name, *command):
        if not (folder / name).exists():
            run(*command, "-o", folder / name)
        return folder / name

    folder.mkdir(parents=True, exist_ok=True)
    train, dev, test = (
        [
            make(f"{split}.{side}.conllu", "parse", path, "--parser", PARSERS[side])
            for side, path in zip(PARSERS, texts[split], strict=True)
        ]
        for split in ("train", "dev", "test")
    )
    lists = {split: folder / f"{split}.jsonl" for split in ("dev", "test")}
    for split, path in lists.items():
        if not path.exists():
            write_lines(path, beams(texts[split][0], beam))

    make("en-de.insertion", "insertion", "train", "--train", *train, make("train.align", "align", *train))
    rdlm = make("de.rdlm", "rdlm", "train", train[1], "--dev", dev[1])
    write_lines(folder / "start.ini", [CONFIG])
    parser = "--parser", PARSERS["de"]
    tuning = "--nbest", lists["dev"], "--source", dev[0], "--reference", dev[1], "--metric", "bleu+hwcm", "--runs", 4
    tuned = make("tuned.ini", "tune", "-f", folder / "start.ini", *tuning, *parser)
    reranked = make("reranked.de", "rescore", "-f", tuned, lists["test"], "--source", test[0], "--best", *parser)
    report = "--report", folder / "report.html", "--model", rdlm, "--metrics", "bleu,hwcm,agreement"
    run("evaluate", "--reference", test[1], lists["test"], reranked, *report, *parser)


if __name__ == "__main__":
    main()
