"""Lends the user's coding agent to loopd, for what counting cannot explain."""
