"""The relational dependency language model, and the perplexity of translations."""

from rdlm.events import Context
from rdlm.loading import load_model
from rdlm.model import RDLM
from rdlm.moses import import_moses
from rdlm.perplexities import perplexity
from rdlm.recipes import Recipe, train

__all__ = ["RDLM", "Context", "Recipe", "import_moses", "load_model", "perplexity", "train"]
