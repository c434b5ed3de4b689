"""Examples: reading, splitting and ordering them, and what each teaches."""
