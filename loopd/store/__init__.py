"""The database, an index of the archive. All SQL is here."""

import sys

# peewee imports every driver that it finds, and psycopg takes longer than most commands do.
# postgres.py brings the driver itself.
if "psycopg" not in sys.modules:
    sys.modules["psycopg"] = None  # type: ignore[assignment]
    try:
        import peewee  # noqa: F401
    finally:
        del sys.modules["psycopg"]
