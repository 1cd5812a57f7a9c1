"""Made-up databases in the shape that `loop` 0.1.0 wrote."""

import sqlite3
from contextlib import closing

ROW = {
    "id": "",
    "task": "Mend the lantern",
    "outcome": "success",
    "duration_s": None,
    "timestamp": "2026-02-03T10:00:00Z",
    "tools_used": "null",
    "files_touched": "[]",
    "tests_passed": None,
    "lint_passed": None,
    "error_message": "",
    "tags": "[]",
    "agent": "",
    "model": "",
    "metadata": "{}",
    "analyzed": 0,
    "created_at": "2026-03-01T08:00:00Z",
}


def add_runs(db, *rows):
    db.execute(f"CREATE TABLE IF NOT EXISTS runs ({', '.join(ROW)}, PRIMARY KEY (id))")
    insert = f"INSERT INTO runs VALUES ({', '.join(f':{name}' for name in ROW)})"
    db.executemany(insert, [ROW | row for row in rows])


def old_database(path, *rows):
    """Make it, or add to it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        add_runs(db, *rows)
    return path
