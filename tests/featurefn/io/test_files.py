import gzip
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from featurefn import InputError
from featurefn.io.modelfile import VERSION, ModelFile, open_model
from featurefn.io.output import check_output, write_lines

MODEL = ModelFile("toy", {"size": 3}, {"a": np.arange(6, dtype="f").reshape(2, 3).T, "b": np.zeros(0, "u1")})


def failing_lines():
    yield "half"
    raise InputError("late")


def test_a_failure_leaves_the_old_file_and_nothing_else(write, tmp_path):
    path = write("out", "old\n")
    with pytest.raises(InputError):
        write_lines(path, failing_lines())
    assert path.read_text() == "old\n"
    assert list(tmp_path.iterdir()) == [path]


def test_writing_follows_links_keeps_the_mode_and_compresses(write, tmp_path):
    path = write("private.gz", "old")
    path.chmod(0o600)
    (tmp_path / "link.gz").symlink_to(path)
    write_lines(tmp_path / "link.gz", ["new"])
    assert gzip.decompress(path.read_bytes()) == b"new\n"
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_lines(tmp_path / "pipe", ["through"])
    assert os.read(reader, 99) == b"through\n"
    os.close(reader)


def test_hopeless_outputs_are_refused_early(write, tmp_path):
    with pytest.raises(InputError, match="also an input"):
        check_output(tmp_path / "." / "in", [None, write("in", "x")])
    for path in tmp_path, tmp_path / "missing/out", tmp_path / "in/out":
        with pytest.raises(InputError, match="cannot be written"):
            check_output(path)


@pytest.mark.parametrize("name", ["model", "model.gz"])
def test_a_model_file_comes_back_whole(name, tmp_path):
    MODEL.save(tmp_path / name)
    with open_model(tmp_path / name, "toy") as file:
        assert file.settings == MODEL.settings
        np.testing.assert_equal(dict(file.arrays), MODEL.arrays)


def test_model_files_are_safetensors(tmp_path):
    MODEL.save(tmp_path / "model")
    arrays = load_file(tmp_path / "model")
    assert arrays.pop("__checksums__").shape == (2, 4)
    np.testing.assert_equal(arrays, MODEL.arrays)


def test_wrong_model_files_are_told_apart(tmp_path, write):
    MODEL.save(tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    save_file({"a": np.zeros(1)}, tmp_path / "newer", {"featurefn": json.dumps({"version": VERSION + 1})})
    for path, kind, message in [
        (write("empty", ""), "toy", "not a featurefn model"),
        (write("foreign", "\\config\nversion 1\n" * 9), "toy", "not a featurefn model"),
        (write("cut", content[:-4]), "toy", "is cut short"),
        (write("cut early", content[:60]), "toy", "damaged or cut short"),
        (tmp_path / "newer", "toy", f"format version {VERSION + 1}"),
        (tmp_path / "model", "rdlm", "kind is toy"),
        (tmp_path / "absent", "toy", "No such file"),
    ]:
        with pytest.raises(InputError, match=message), open_model(path, kind):
            pass


def test_scoring_reads_compressed_stdin_and_never_imports_torch(toy):
    program = "import sys; from featurefn.__main__ import main; sys.modules['torch'] = None; sys.exit(main())"
    config = "[feature]\nRDLM path=toy.rdlm\nInsertionPosition path=toy.insertion\n"
    (toy / "both.ini").write_text((toy / "moses.ini").read_text() + config)
    command = [
        sys.executable,
        "-c",
        program,
        "rescore",
        "-f",
        toy / "both.ini",
        "-",
        "--source",
        toy / "dev.src.conllu",
    ]
    lists = (toy / "dev.nbest").read_bytes()
    done = subprocess.run(command, input=gzip.compress(lists), capture_output=True, check=True)
    assert done.stdout.count(b"InsertionPosition0=") == lists.count(b"\n")
