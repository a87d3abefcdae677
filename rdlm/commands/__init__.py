"""The subcommands `rdlm`, `lm` and `perplexity`."""
