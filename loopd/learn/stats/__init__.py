"""Counts, and whether they differ by more than chance."""
