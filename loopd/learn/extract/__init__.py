"""One run, reduced to the facts that lessons are made of."""
