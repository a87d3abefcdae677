"""The subcommands of this package, and the options and tables that all commands share."""
