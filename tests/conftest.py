import json
import logging
from dataclasses import dataclass
from pathlib import Path

import pytest
import synthetic

import rdlm
from featurefn import insertion
from featurefn.__main__ import main
from featurefn.training.design import Design
from featurefn.training.schedule import Run
from featurefn.trees import read_parallel, read_trees
from rdlm.system import SystemRecipe, train_system

SHARED = Path(__file__).parents[2] / "shared"
TINY = rdlm.Recipe(epochs=2, design=Design(embedding=16, hidden=40, rank=16), run=Run(threads=1))


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "golden").is_dir():
        pytest.skip("../shared, with the corpora and Moses's numbers, is absent")
    return SHARED


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@dataclass
class Command:
    capfd: object
    messages: str = ""

    def _run(self, arguments):
        self.capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        logging.getLogger().handlers.clear()
        out, self.messages = self.capfd.readouterr()
        return status, out

    def __call__(self, *arguments):
        status, out = self._run(arguments)
        assert status == 0, self.messages
        return out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def fails(self, *arguments):
        """The one line of a command that must fail, and print no result."""
        status, out = self._run(["-q", *arguments])
        assert status != 0
        assert out == ""
        (line,) = self.messages.splitlines()
        return line


@pytest.fixture
def cli(capfd):
    return Command(capfd)


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A folder with a synthetic corpus, its lists, `toy.rdlm` and `toy.insertion`."""
    folder = tmp_path_factory.mktemp("toy")
    synthetic.generate(folder, train=400, held_out=40)
    pairs = read_parallel(*(folder / f"train.{name}" for name in ("src.conllu", "tgt.conllu", "align")))
    insertion.train(pairs, epochs=3, run=TINY.run).save(folder / "toy.insertion")
    rdlm.train(pairs.target, read_trees(folder / "dev.tgt.conllu"), recipe=TINY).save(folder / "toy.rdlm")
    return folder


@pytest.fixture(scope="session")
def system(toy):
    """The system.ini of a small system for the synthetic corpus."""
    pairs = read_parallel(*(toy / f"train.{name}" for name in ("src.conllu", "tgt.conllu", "align")))
    return train_system(pairs, None, toy / "system", SystemRecipe(design=TINY.design, epochs=2, run=TINY.run))


@pytest.fixture(scope="session")
def pipeline(toy):
    """The folder of a small spaCy parser for the synthetic target language."""
    import spacy

    spacy.util.fix_random_seed(1)
    nlp, trees = spacy.blank("xx"), read_trees(toy / "train.tgt.conllu").take(range(200))
    encoder = {"@architectures": "spacy.HashEmbedCNN.v2", "width": 32, "depth": 2, "embed_size": 300}
    nlp.add_pipe("parser", config={"model": {"tok2vec": encoder, "hidden_width": 32}, "min_action_freq": 1})
    examples = []
    for index, words in enumerate(trees.tokens()):
        tree = trees.take([index])
        heads = [word if head < 0 else head for word, head in enumerate(tree.heads.tolist())]
        parse = {"heads": heads, "deps": [trees.symbols[label] for label in tree.labels]}
        examples.append(spacy.training.Example.from_dict(spacy.tokens.Doc(nlp.vocab, words), parse))
    optimiser = nlp.initialize(lambda: examples)
    optimiser.learn_rate = 0.01
    for batch in spacy.util.minibatch(examples * 3, 8):
        nlp.update(batch, sgd=optimiser)
    nlp.to_disk(toy / "pipeline")
    return toy / "pipeline"
