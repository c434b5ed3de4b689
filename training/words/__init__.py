"""The word tables that a checkpoint carries."""
