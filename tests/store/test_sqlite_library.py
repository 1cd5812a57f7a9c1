"""A Python whose SQLite is unfit says so."""

import pytest

from tests.inbox.watching import patched, prepare

TOO_OLD = "import sqlite3; sqlite3.sqlite_version_info = (3, 31, 1)"
# SQLite itself then answers "no such module".
NO_FTS5 = """
import functools, sqlite3
class Connection(sqlite3.Connection):
    def execute(self, sql, *parameters):
        return super().execute(sql.replace("fts5", "absent"), *parameters)
sqlite3.connect = functools.partial(sqlite3.connect, factory=Connection)
"""


@pytest.mark.parametrize(
    ("patch", "cause"), [(TOO_OLD, "3.31.1"), (NO_FTS5, "without FTS5")], ids=["old", "no FTS5"]
)
@pytest.mark.parametrize(
    ("command", "is_new"), [("run", True), ("run", False), ("rebuild", False), ("runs", False)]
)
def test_it_names_the_cause_and_the_cure(loopd, patch, cause, command, is_new):
    said = patched(loopd if is_new else prepare(loopd), patch)(command, code=1).stderr
    assert cause in said and "3.32 or later" in said and "Traceback" not in said
    assert not list(loopd.home.glob("*.damaged"))
