"""Adding loopd to an agent's own settings, and taking it out again."""
