"""Keeping the published files in step with the database."""
