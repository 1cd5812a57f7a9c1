"""A module for each kind of lesson, and how lessons are ranked, overridden and shared."""
