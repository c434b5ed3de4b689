"""From fetched bytes to micro-batches, and back to commits."""
