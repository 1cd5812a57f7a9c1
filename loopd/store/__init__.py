"""The database, an index of the archive. All SQL is here."""
