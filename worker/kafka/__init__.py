"""All that talks to the brokers."""
