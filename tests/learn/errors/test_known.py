"""A hook knows an error again under the id that the miner gave it."""

import pytest

from loopd.learn.errors.known import errors_shown
from loopd.learn.ids import lesson_id
from tests.learn.sessions import failed, sessions
from tests.making import window

NO_MODULE = "directory prefix . does not contain main module or its selected dependencies"


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("go build ./...", f"pattern ./...: {NO_MODULE}"),
        ("go vet ./... 2>&1 | tail", f"pattern ./...: {NO_MODULE}"),
        ("go test ./cart/...", f"pattern ./cart/...: {NO_MODULE}"),
        ("cargo test ledger", "error: no test target named `ledger` in default-run packages"),
    ],
)
def test_an_error_that_quotes_an_operand_is_known_again(command, line):
    [run] = window(sessions([failed(command, line)]))
    name = lesson_id("pitfall", run.errors[0].signature)
    assert errors_shown(line, command, {name: []}) == {name: line}
