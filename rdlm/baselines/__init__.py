"""The language models that RDLM is compared with."""
