"""Lessons to text: briefs, answers, LEARNINGS.md, reports and the block in AGENTS.md."""
