"""The paths that are guessed wrong again and again."""

import json

import pytest

from tests.learn.sessions import edited, failed, ran, read, sessions, texts, thrice

MISSING = "File does not exist."
WRONG, RIGHT = read(".golangci.yml", MISSING), read(".golangci.yaml")


@pytest.mark.parametrize(
    "steps",
    [
        [WRONG, read("README.md"), RIGHT],
        [
            ran(
                "cat .golangci.yml; git status",
                "cat: .golangci.yml: No such file or directory\nM a",
            ),
            ran("sed -n 1,40p .golangci.yaml", "linters:"),
        ],
    ],
)
def test_a_wrong_path_is_given_with_the_right_one(steps):
    assert texts(thrice(*steps)) == [
        "`.golangci.yml` does not exist (3 sessions looked for it): it is `.golangci.yaml`."
    ]


def test_a_path_is_from_the_projects_top():
    miss = failed("cd web && cat app.js", "cat: app.js: No such file or directory")
    [text] = texts(thrice(miss, ran("cat src/app.js", folder="web")))
    assert text.startswith("`web/app.js` does not") and text.endswith("`web/src/app.js`.")


def test_a_file_of_another_name_is_given_only_if_sessions_agree():
    assert texts(thrice(read("t/helpers.go", MISSING), read("t/env.go"))) == [
        "`t/helpers.go` does not exist (3 sessions looked for it): they went on to read `t/env.go`."
    ]
    assert texts(thrice(read("t/helpers.go", MISSING), read("NAME.go"))) == [
        "`t/helpers.go` does not exist (3 sessions looked for it)."
    ]


def test_a_wrong_folder_is_one_lesson():
    moved = [read("cli/commands/NAME.go", MISSING), read("cli/NAME.go")]
    assert texts(thrice(*moved)) == [
        "Files looked for in `cli/commands/` were not there but in `cli/` (3 sessions)."
    ]
    search = {"tool": "Grep", "input": json.dumps({"path": "cli/commands"}), "ok": False}
    absent = [search | {"output": "Path does not exist: cli/commands"}]
    assert texts(sessions(moved, moved, absent)) == [
        "`cli/commands/` does not exist (3 sessions looked for it): its files are in `cli/`."
    ]


def test_a_file_that_is_too_large_to_read():
    [text] = texts(thrice(read("big.go", "File content (31000 tokens) exceeds maximum allowed")))
    assert text.startswith("`big.go` is too large to read whole (3 sessions)")


def test_a_path_that_a_run_has_made_is_no_wrong_guess():
    assert texts(thrice(WRONG, edited(".golangci.yml"))) == []
    assert (
        texts([*thrice(WRONG, RIGHT), {"project": "shop", "files_touched": [".golangci.yml"]}])
        == []
    )


def test_each_sessions_own_slip_and_a_scratch_file_teach_nothing():
    assert texts(thrice(read("NAME.go", MISSING), read("/tmp/out.txt", MISSING))) == []
