"""Fit the blends, the threshold and the margins on validation rows."""
