"""Which runs, lessons and replies bear on a question."""
