"""Checksums, and files that change under their readers."""

import gzip
import lzma
import os
import random
from compression import zstd
from pathlib import Path

import numpy as np
import pytest

import rdlm
from cython_ext.containers.blocks import BLOCK_SIZE, checksums
from featurefn import InputError
from featurefn.decoder import Decoder
from featurefn.io.modelfile import ModelFile, content_digest, open_model, save_model
from featurefn.io.shards import Shards
from featurefn.network import predictor
from featurefn.runtime.resuming import Checkpoint
from featurefn.trees import read_trees

STORED = Path(__file__).parents[2] / "stored"


def table(seed=1):
    return np.random.default_rng(seed).random((300, 250), np.float32)


def read_all(path):
    with open_model(path, "toy") as file:
        return dict(file.arrays)


def flipped(content, at, bit=0):
    return content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :]


def overwrite(path, content):
    """In place, as `cp` does, and a second later."""
    later = path.stat().st_mtime + 1
    path.write_bytes(content)
    os.utime(path, (later, later))


def test_checksums_are_those_of_zstandard():
    rng = random.Random(1)
    for size in [*range(1, 100), BLOCK_SIZE]:
        data = rng.randbytes(size)
        frame = zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})
        assert checksums(data).tobytes() == frame[-4:]


def test_arrays_and_shards_of_any_size_come_back(tmp_path):
    rng = np.random.default_rng(1)
    sizes = [0, 1, 7, BLOCK_SIZE - 1, BLOCK_SIZE, BLOCK_SIZE + 1, 3 * BLOCK_SIZE]
    for _ in range(50):
        first, *parts = (rng.integers(0, 256, size, np.uint8) for size in rng.choice(sizes, 4))
        shards = Shards()
        for part in parts:
            shards.append(part)
        save_model(tmp_path / "model", "toy", {}, {"a": first, "b": shards})
        np.testing.assert_equal(read_all(tmp_path / "model"), {"a": first, "b": np.concatenate(parts)})


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_change_to_any_byte_is_refused_with_the_files_name(pack, tmp_path, write):
    ModelFile("toy", {"size": 3}, {"a": table()[:5], "b": np.arange(3, dtype="u1")}).save(tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    for at in [*range(400), *range(400, len(content), 97), *range(len(content) - 20, len(content))]:
        path = write(f"damaged{at}", pack(flipped(content, at, at % 8)))
        with pytest.raises(InputError, match=f"damaged{at}: "):
            read_all(path)


@pytest.mark.parametrize("use", [lambda rows: rows.take(np.array([1, 200])), lambda rows: rows.part(slice(190, 201))])
def test_only_the_rows_in_use_are_read(use, tmp_path, write):
    ModelFile("toy", {}, {"a": table()}).save(tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    with open_model(write("damaged", flipped(content, content.index(table()[200].tobytes()))), "toy") as file:
        rows = file.arrays.rows["a"]
    np.testing.assert_equal(rows.take(np.array([299, 4, 0, 4])), table()[[299, 4, 0, 4]])
    np.testing.assert_equal(rows.part(slice(211, 400)), table()[211:])
    with pytest.raises(InputError, match="damaged: this model is damaged"):
        use(rows)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("change", [lambda content: b"", lambda content: content[::-1]], ids=["cut", "replaced"])
def test_an_overwritten_file_gives_its_old_numbers_or_none(version, change, write):
    content = lzma.decompress((STORED / str(version) / "rules").read_bytes())
    path = write("rules", content)
    with open_model(write("copy", content), "rules") as copy, open_model(path, "rules") as file:
        expected = copy.arrays["scores"]
    scores = file.arrays["scores"]
    overwrite(path, change(content))
    np.testing.assert_equal(scores, expected)
    for _ in range(2):
        with pytest.raises(InputError, match="rules: this model was overwritten"):
            dict(file.arrays)


def test_a_loaded_model_outlives_its_file(toy, write):
    trees = read_trees(toy / "dev.tgt.conllu")
    path = write("model", (toy / "toy.rdlm").read_bytes())
    model = rdlm.load_model(path)
    overwrite(path, b"")
    np.testing.assert_equal(model.score(trees), rdlm.load_model(toy / "toy.rdlm").score(trees))


@pytest.mark.parametrize("normalized", [False, True])
def test_large_networks_score_the_same_from_the_rows_that_they_read(normalized, system, toy, monkeypatch):
    def scores():
        source, target = (read_trees(toy / f"dev.{side}.conllu").take([0]) for side in ("src", "tgt"))
        models = [rdlm.load_model(system.parent / name) for name in ("rdlm", "neural")]
        totals = [decoded.totals for decoded in Decoder(system).decode(source)]
        return [model.score(target, normalized=normalized) for model in models], totals

    expected = scores()
    monkeypatch.setattr(predictor, "_READ_AT_ONCE", 0)
    np.testing.assert_equal(scores(), expected)


def test_a_damaged_rule_is_never_scored(cli, system, toy, write):
    content = (system.parent / "rules").read_bytes()
    with open_model(system.parent / "rules", "rules") as file:
        scores = file.arrays["scores"]
    write("rules", content.replace(scores.tobytes(), (scores * np.float32(1.01)).tobytes()))
    config = write("ini", "[feature]\nTreeRules path=rules insertion=glue\n")
    assert "rules: this model is damaged" in cli.fails("decode", "-f", config, toy / "dev.src.conllu")


def test_the_digest_follows_the_whole_content(tmp_path, write):
    changed = table()
    changed[150, 7] += 1
    contents = {"first": ({}, table()), "values": ({}, changed), "settings": ({"a": 1}, table()), "same": ({}, table())}
    for name, (settings, array) in contents.items():
        ModelFile("toy", settings, {"a": array}).save(tmp_path / name)
    old = lzma.decompress((STORED / "1/rules").read_bytes())
    others = [write("old", old), write("changed", flipped(old, len(old) // 2)), write("text", "a"), write("empty", "")]
    digests = [content_digest(path) for path in [*(tmp_path / name for name in contents), *others]]
    assert digests[0] == digests[3]
    assert len(set(digests)) == len(digests) - 1


@pytest.mark.parametrize(
    "kind, array", [("rdlm", "word.output_bias"), ("neural", "word.output_bias"), ("insertion", "network.output")]
)
def test_damage_in_a_file_without_checksums_is_named_if_it_shows(kind, array, cli, write):
    folder = STORED / "1"
    with open_model(folder / kind, kind) as file:
        values = file.arrays[array]
    content = lzma.decompress((folder / kind).read_bytes())
    path = write("old", content.replace(values.tobytes(), np.full_like(values, np.nan).tobytes()))
    if kind == "insertion":
        command = "insertion", "eval", path, folder / "src.trees", folder / "tgt.trees", folder / "links"
    else:
        command = "perplexity", "-m", path, folder / "tgt.trees"
    assert "old: this model gives scores that are not" in cli.fails(*command)


def test_a_damaged_checkpoint_says_how_to_go_on(tmp_path):
    checkpoint = Checkpoint(tmp_path, "run", "toy", "key")
    checkpoint.save({}, {"a": table()})
    path = tmp_path / "run.checkpoint"
    path.write_bytes(flipped(path.read_bytes(), 9999))
    with pytest.raises(InputError, match=r"run\.checkpoint: .* checksums; delete it to start afresh"):
        checkpoint.resume(lambda file: str(file.arrays["a"]))
