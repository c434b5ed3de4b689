"""The Kafka worker and the `hasoc` command."""
