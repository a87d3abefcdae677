"""RDLM as Moses keeps it: two NPLM files."""

from featurefn.errors import InputError
from featurefn.files import PathLike
from rdlm.events import Context
from rdlm.model import RDLM
from rdlm.nplm import read_nplm


def import_moses(
    head: PathLike, label: PathLike, context: Context, *, backoff: bool = True, kernel: str | None = None
) -> RDLM:
    """The model in Moses's head and label files. They do not record the context that they were trained with."""
    word_model, label_model = read_nplm(head, kernel), read_nplm(label, kernel)
    if word_model.inputs.strings != label_model.inputs.strings:
        raise InputError(f"its input vocabulary differs from that of {head}; train both with the same one", label)
    for path, part in (head, word_model), (label, label_model):
        if part.inputs.strings[0] != "<unk>" or part.outputs.strings[0] != "<unk>":
            raise InputError("a vocabulary does not start with <unk>; give a model from train_rdlm.py", path)
    try:
        return RDLM(word=word_model, label=label_model, context=context, backoff=backoff)
    except ValueError as error:
        raise InputError(f"{error}; check the context sizes and which file is which", head) from None
