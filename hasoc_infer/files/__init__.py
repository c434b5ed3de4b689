"""Read files of tweets. Every command that takes a file comes through here."""

from hasoc_infer.files.read import open_binary, read_rows
from hasoc_infer.files.rows import FileOptions, Refusal, Row

__all__ = ["FileOptions", "Refusal", "Row", "open_binary", "read_rows"]
