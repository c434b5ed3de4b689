"""Judge a checkpoint on labelled files."""
