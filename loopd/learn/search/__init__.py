"""Which runs are like a question."""
