"""One package for each outside agent. It makes drops, and reads published files."""
