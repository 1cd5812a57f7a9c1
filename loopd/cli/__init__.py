"""Thin commands: read arguments, call the engine, print."""
