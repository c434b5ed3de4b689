"""The subcommands of `hasoc`. Only those that run a worker import Faust."""
