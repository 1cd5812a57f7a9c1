"""Lessons to text: briefs, LEARNINGS.md and reports."""
