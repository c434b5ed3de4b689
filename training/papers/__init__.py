"""The systems of the two papers, as recipes."""
