"""From inputs to scores: the cascade, and all that feeds it but the encoder."""
