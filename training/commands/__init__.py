"""The subcommands of `hasoc-train`. Each imports torch only once it runs."""
