"""The way in, from a file or a log to the archive and the database."""
