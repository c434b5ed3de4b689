"""Make, package and judge checkpoints."""
