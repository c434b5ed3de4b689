"""The network, and the checkpoint that stores it."""
