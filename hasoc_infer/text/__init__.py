"""From a text as written to what the network reads."""
