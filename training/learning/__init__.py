"""Fit the network and the n-grams."""
