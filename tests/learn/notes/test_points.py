"""How a note and an `error_message` are taken apart."""

import time

import pytest

from loopd.learn.notes.points import points_of
from loopd.learn.notes.stated_errors import stated_errors
from loopd.learn.notes.worth import worth
from tests.making import lessons_in

STATUS = [
    "Nothing special to note.",
    "Nothing to report",
    "No issues encountered.",
    "No surprises here.",
    "Next: add an e2e test for this.",
    "TODO: handle the empty list; also rename the flag.",
    "Follow-up: remove the old endpoint.",
    "All tests pass. PR #412 opened.",
    "All 37 specs green, rubocop clean.",
    "Tests and lint both pass.",
    "Committed as 1a2b3c4.",
    "Commit `1a2b3c4d` on branch fix/cart.",
    "go test ./... passes.",
    "`cargo test` passed (88 tests).",
    "Ran the full suite: 412 passed, 3 skipped.",
    "OK (14 tests, 52 assertions)",
    "Done.",
    "Task completed successfully.",
    "Straightforward change, went smoothly.",
    "Ready for review.",
    "Opened a draft PR.",
    "The migration is still to write.",
    "Added a paging parameter to the orders endpoint.",
    "Implemented the feature and updated the docs.",
    "I refactored the cart into two modules.",
    "The endpoint now supports cursors.",
    "I did not run the e2e suite.",
    "No config changes were needed.",
    "Everything works as expected.",
    "CI is green.",
    "See PR #9.",
    "Feature complete; coverage at 91%.",
    "Branch pushed, waiting on CI.",
    "Everything is in the PR description.",
    "Should be good to go.",
    "Still need to update the docs.",
    "We should refactor this module at some point.",
    "Consider adding an index in the future.",
    "Pending: QA sign-off",
    "Nothing the next agent needs to know.",
    "n/a - simple change",
    "3 files changed, 40 insertions(+), 2 deletions(-)",
    "Tous les tests passent.",
    "测试全部通过。",
]
ADVICE = [
    "Tests pass only with TZ=UTC.",
    "The tests pass after running `make seed`.",
    "Make sure the tests pass before you push.",
    "Pin libfoo to commit 1a2b3c4, since later ones break the build.",
    "2 tests in test_dates.py fail on main too.",
    "Next time, start Redis first.",
    "Next.js needs NODE_ENV=test here.",
    "Generated files are in gen/.",
    "Committed files must end in a newline.",
    "Merged migrations must never be edited.",
    "No network in the sandbox.",
    "Nothing in vendor/ may be edited.",
    "Pull requests are opened as drafts.",
    "PR titles must start with the ticket id.",
    "The build needs a clean target folder.",
    "The hook passes the staged files to eslint.",
    "Lint is clean only if you run it from the root.",
    "The staging API is back up.",
    "The payments sandbox works again.",
    "The suite has 4000 tests and takes 20 minutes.",
    "Status codes are defined in api/codes.go.",
    "Had to raise the heap to get webpack through.",
    "Feature flags are read once at start-up.",
    "No merge commits.",
    "Docs are in docs/.",
    "Nothing works without the VPN.",
    "Merged branches are deleted automatically.",
    "Still need to export AWS_PROFILE=dev even with SSO.",
    "Use port 5433, e.g. with `psql -p 5433`.",
    "Build with docker build . -t app and test with go test ./... afterwards.",
    "Run `a; b. C` (twice. Really) first.",
]


@pytest.mark.parametrize("note", STATUS)
def test_status_is_in_no_brief_however_often_it_is_given(note):
    assert not any(lesson.score for lesson in lessons_in([{"notes": note}] * 3, "note"))


@pytest.mark.parametrize("note", ADVICE)
def test_advice_that_looks_like_status_is_kept_whole(note):
    assert points_of([note]) == (note,) and worth(note)


@pytest.mark.parametrize(
    ("note", "points"),
    [
        ("All tests pass, but they need Redis.", ["they need Redis."]),
        ("Run `make gen` first; 12 tests passed.", ["Run `make gen` first."]),
        ("Use Node 20 (all 12 tests pass).", ["Use Node 20."]),
        ("All 12 tests pass once Redis is up.", ["All tests pass once Redis is up."]),
        ("(1) Use uv. (2) Money is in cents.", ["Use uv.", "Money is in cents."]),
        ("1. Use uv\n2. Money is in cents", ["Use uv", "Money is in cents"]),
        ("Use uv. It is faster. Sign commits.", ["Use uv. It is faster.", "Sign commits."]),
        (
            "gen/ is missing. Run make gen. Sign commits.",
            ["gen/ is missing. Run make gen.", "Sign commits."],
        ),
        (
            "Never do these:\n- edit gen/\n- use npm",
            ["Never do these: edit gen/", "Never do these: use npm"],
        ),
        ("## Avoid\n- npm install\n\n## Tips\n- Use uv", ["Avoid: npm install", "Use uv"]),
        (
            "Set up with:\n```sh\nmake db\nmake seed\n```",
            ["Set up with: `make db`, then `make seed`"],
        ),
        ("If you are on macOS:\n- use gsed", ["If you are on macOS: use gsed"]),
        ("For the admin app only. Use yarn.", ["For the admin app only. Use yarn."]),
        ("Use uv. Never use pip, it is slow.", ["Use uv.", "Never use pip, it is slow."]),
        ('"Never edit gen/ by hand."', ["Never edit gen/ by hand."]),
        ("Use cafe\u0301.", ["Use caf\u00e9."]),
        ("先启动数据库。金额以分为单位。", ["先启动数据库。", "金额以分为单位。"]),
    ],
)
def test_a_note_is_taken_apart_between_its_points(note, points):
    assert list(points_of([note])) == points


@pytest.mark.parametrize(
    "line",
    [
        '- "Use pnpm here. Never npm." (3 runs, 2026-03-02) [k3x9ab]',
        '"Use pnpm here" (noted 2026-03-02)',
        "`pytest: command not found` (4 runs) → use `uv run pytest`; worked in 4 of 4. [a0ka7f]",
        '`ECONNREFUSED` (3 sessions) → reported, not proven: "Start Redis. Then wait."',
        "Tests: `make test`, passed in 12 sessions [b7k2mm]",
        '- "Fix login", 2026-03-02: `token expired`. Reported: "Freeze the clock." [c9d8e7]',
    ],
)
def test_a_briefs_line_that_is_copied_back_is_nothing_new(line):
    assert points_of([line]) == ()
    assert points_of([f"{line}\nSign commits."]) == ("Sign commits.",)


@pytest.mark.parametrize(
    ("message", "errors"),
    [
        ("sh: 1: tsc: not found\nError: Cannot find module 'zod'", ["tsc", "zod"]),
        ("tsc: command not found; Cannot find module 'zod'", ["tsc", "zod"]),
        ("- tsc: command not found\n- Cannot find module 'zod'", ["tsc", "zod"]),
        ("tsc: command not found. Then: Cannot find module 'zod'", ["tsc", "zod"]),
        (
            "mix: command not found\nNo such file: a.exs\nHex is asleep at the wheel",
            ["mix", "a.exs", "Hex"],
        ),
        ("Conflicting migrations detected; multiple leaf nodes in the graph", ["Conflicting"]),
        ("could not connect to server: Connection refused\n\tIs the server running?", ["refused"]),
        ("a.c:1:10: fatal error: z.h: No such file or directory\nmake: *** [all] Error 1", ["z.h"]),
        (
            "npm ERR! code ERESOLVE\nnpm ERR! ERESOLVE unable to resolve dependency tree\n"
            "npm ERR! Could not resolve dependency:\nnpm ERR! peer react@17",
            ["resolve"],
        ),
        (
            "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'a'\n\n"
            "During handling of the above exception, another exception occurred:\n\n"
            'Traceback (most recent call last):\n  File "a.py", line 3\nValueError: no such shop',
            ["shop"],
        ),
        (
            "Collecting lxml\nDownloading lxml from the index\nBuilding wheels for lxml\n"
            "fatal error: libxml/xpath.h: No such file or directory\nerror: "
            "command 'gcc' failed with exit code 1",
            ["xpath.h"],
        ),
    ],
)
def test_an_error_message_holds_as_many_errors_as_it_has_causes(message, errors):
    found = [each.error.text for each in stated_errors(message)]
    assert len(found) == len(errors) and all(map(str.__contains__, found, errors)), found


@pytest.mark.parametrize(
    "piece", ["a. ", "' ", "(", "`a ", "1) ", "tests ", "- a\n", "; not ", '" (1 ']
)
def test_a_long_repetitive_text_is_read_in_bounded_time(piece):
    started = time.process_time()
    lessons_in([{"notes": piece * 100_000, "error_message": piece * 100_000}] * 2, "note")
    assert time.process_time() - started < 3
