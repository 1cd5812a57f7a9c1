"""Runs to facts, and facts to lessons. No I/O and no clock."""
