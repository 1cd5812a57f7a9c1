"""Errors as agents meet them in daily work: in chains, behind pipes, and in many wordings."""

import json

import pytest

from tests.driving import SHARED, needs_shared
from tests.learn.sessions import brief, edited, failed, listed, ran, read, sessions, texts, thrice

GREEN = "== 12 passed in 0.4s =="
DENIED = (
    "error: failed to open file `/home/ann/.cache/uv/.git`: Operation not permitted (os error 1)"
)
CURES = {
    "a wrapper left out": (
        [failed("timeout 60 npm test", "zsh: command not found: timeout", 127), ran("npm test")],
        "without `timeout`: `npm test`",
    ),
    "quotes": (
        [
            failed("pip install -e .[dev]", "(eval):1: no matches found: .[dev]"),
            ran("pip install -e '.[dev]'"),
        ],
        "quote it: `pip install -e '.[dev]'`",
    ),
    "quotes, though the exit code is 0 and the pattern varies": (
        [
            ran(
                "grep -r a --include=*.NAME . | head",
                "(eval):1: no matches found: --include=*.NAME",
            ),
            edited("NAME.go"),
            ran("grep -r b --include='*.go' . | head", "a.go: b"),
        ],
        "quote it: `grep -r … --include='*.go'",
    ),
    "quotes round a value that may not be shown": (
        [
            failed("curl -s a/NAME?token=x", "zsh: no matches found: a/NAME?token=x"),
            ran("curl -s 'a/NAME?token=x'"),
        ],
        "quote it; worked in",
    ),
    "the shell stayed": (
        [failed("cd web && npm test", "bash: cd: web: No such file or directory"), ran("npm test")],
        "the shell stays where it was, so leave out `cd web`: `npm test`",
    ),
    "another subcommand": (
        [
            failed(
                "gh pr edit NUMBER --title 'Fix NAME'", "GraphQL: Projects is being deprecated."
            ),
            ran("gh pr view NUMBER"),
            ran("gh api -X PATCH repos/o/shop/pulls/NUMBER -f title='Fix NAME'"),
        ],
        "use `gh api -X PATCH ",
    ),
    "another spelling": (
        [
            failed("sed -i 's/a/b/' NAME.go", 'sed: 1: "NAME.go": invalid command code f'),
            ran("sed -i '' 's/a/b/' NAME.go"),
        ],
        "write `sed -i '' ",
    ),
    "an item left out": (
        [
            failed("gh pr view NUMBER --json state,merged", 'Unknown JSON field: "merged"'),
            ran("gh pr view NUMBER --json state"),
        ],
        "without `merged`",
    ),
    "a letter left out": (
        [
            ran("cat -A NAME.md | head", "cat: illegal option -- A\nusage: cat"),
            ran("cat -e NAME.md"),
        ],
        "without `-A`",
    ),
    "Codex's way out of the sandbox": (
        [
            failed("uv run pytest", DENIED),
            ran("uv run pytest", GREEN, parameters={"sandbox_permissions": "require_escalated"}),
        ],
        "outside the sandbox, with `sandbox_permissions=require_escalated`: `uv run pytest`"
        " (overrides a safeguard)",
    ),
    "Claude Code's": (
        [
            failed("uv run pytest", DENIED),
            ran("uv run pytest", GREEN, parameters={"dangerouslyDisableSandbox": True}),
        ],
        "outside the sandbox, with `dangerouslyDisableSandbox=true`",
    ),
    "more time": (
        [
            failed("make e2e", "Command timed out after 2m 0s", 143),
            ran("make e2e", parameters={"timeout": 600000}),
        ],
        "call it with `timeout=600000`: `make e2e`",
    ),
    "a missing file made": (
        [
            failed("pytest", "E   ModuleNotFoundError: No module named 'shop._version'"),
            {"tool": "Write", "input": "src/shop/_version.py", "ok": True},
            ran("pytest", GREEN),
        ],
        "first make `src/shop/_version.py`",
    ),
    "a commit's message, refused by a hook": (
        [
            ran(
                "git commit -m 'Add NAME'; git log -1",
                'commit-msg: subject must look like "a(b): c"',
            ),
            ran("git commit -m 'feat(NAME): add it'; git log -1", "[main 6f964c5] feat"),
        ],
        "write `git commit -m 'feat(auth): …'`",
    ),
    "what the client advised": (
        [
            {
                "tool": "bash",
                "input": "sleep NUMBER; tail NAME.log",
                "ok": False,
                "output": "Blocked: sleep NUMBER followed by: tail NAME.log. Use Monitor to wait.",
            },
            {"tool": "Monitor", "input": "{}", "ok": True},
        ],
        "use `Monitor` instead",
    ),
}


@pytest.mark.parametrize("case", CURES)
def test_a_cure_is_any_difference_between_the_failed_call_and_the_next_that_worked(case):
    steps, advice = CURES[case]
    [text] = texts(thrice(*steps), "pitfall")
    assert advice in text.partition(" → ")[2]
    assert text.endswith("worked in 3 of 3.")


def test_a_command_that_passes_only_outside_the_sandbox_says_so():
    [text] = texts(thrice(*CURES["Claude Code's"][0]), "command")
    assert text.endswith("outside the sandbox (overrides a safeguard).")


def test_a_generic_error_is_one_lesson_for_each_command():
    late = "Command timed out after 2m 0s"
    records = thrice(
        failed("git diff", late, 143),
        ran("git --no-pager diff"),
        failed("npm test", late, 143),
        ran("CI=1 npm test", GREEN),
    )
    assert sorted(texts(records, "pitfall")) == [
        f"`{late}` from `git diff` (3 sessions) → add `--no-pager`: `git --no-pager diff`;"
        " worked in 3 of 3.",
        f"`{late}` from `npm test` (3 sessions) → `CI=1 npm test`; worked in 3 of 3.",
    ]


def test_the_hook_gives_a_generic_errors_cure_only_to_its_command(loopd):
    late = "Command timed out after 2m 0s"
    steps = failed("npm test", late, 143), ran("CI=1 npm test", GREEN)
    loopd.ingest(
        *({"task": f"t{n}", "outcome": "success"} | r for n, r in enumerate(thrice(*steps)))
    )
    (folder := loopd.home.parent / "shop" / ".git").mkdir(parents=True)

    def said(command):
        event = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": late}
        event |= {"tool_input": {"command": command}, "cwd": str(folder.parent)}
        return loopd("hook", "claude", input=json.dumps(event | {"session_id": command})).stdout

    assert "CI=1" in said("npm test")
    assert "CI=1" not in said("cargo build")


HEADS = "Multiple head revisions are present"
WORDINGS = (
    HEADS,
    f"FAILED: {HEADS} for given argument 'head'; please specify a specific target revision",
    f"alembic.util.exc.CommandError: {HEADS}; please specify the head revision to use",
)


def test_one_trouble_is_one_lesson_however_its_message_varies():
    merge, upgrade = ran("alembic merge heads"), "alembic upgrade head"
    records = sessions(*([failed(upgrade, said), merge, ran(upgrade)] for said in WORDINGS))
    [text] = texts(records, "pitfall")
    assert HEADS in text and "(3 sessions)" in text
    [bare] = texts(sessions(*([failed(upgrade, said)] for said in WORDINGS)), "pitfall")
    assert HEADS in bare


def test_errors_about_different_things_are_one_only_if_one_change_cures_them():
    def lacking(module, cure):
        return [failed("pytest", f"ModuleNotFoundError: No module named '{module}'"), *cure]

    wrapped = sessions(
        *(lacking(name, [ran("uv run pytest", GREEN)]) for name in ("a1", "b2", "c3"))
    )
    assert [text.partition(" → ")[0] for text in texts(wrapped, "pitfall")] == [
        "`ModuleNotFoundError: No module named …` (3 sessions)"
    ]
    installs = (lacking(x, [ran(f"pip install {x}"), ran("pytest")]) for x in ("a1", "b2", "c3"))
    assert texts(sessions(*installs), "pitfall") == []
    made = (lacking(x, [ran(f"touch {x}/__init__.py"), ran("pytest")]) for x in ("app", "lib"))
    assert texts(sessions(*made), "pitfall") == []


def test_a_ruling_on_a_variant_holds_for_the_whole(loopd):
    cured = [ran("uv run pytest", GREEN)]
    steps = ([failed("pytest", f"No module named {name}"), *cured] for name in ("aa", "aa", "bb"))
    records = [{"task": f"t{n}", "outcome": "success"} | r for n, r in enumerate(sessions(*steps))]
    loopd.ingest(*records[:2])
    [variant] = loopd.json("lesson", "list", "shop", "--kind", "pitfall")
    loopd("lesson", "dismiss", variant["id"])
    loopd.ingest(records[2])
    assert "No module" not in loopd.brief("shop")
    loopd("lesson", "restore", variant["id"])
    assert "`No module named aa` (3 sessions)" in loopd.brief("shop")


def test_each_error_of_one_output_goes_to_its_own_command():
    chain = "python -m pytest | tail; git add -A && git commit -m NAME; git status"
    output = (
        "bash: line 1: python: command not found\n.githooks/pre-commit: 3: ruff: not found\nM a"
    )
    again = ran("python3 -m pytest | tail; PATH=.venv/bin:$PATH git commit -m NAME", GREEN)
    found = sorted(texts(thrice(ran(chain, output), again), "pitfall"))
    assert len(found) == 2
    assert "python: command not found" in found[0] and "`python3 -m pytest`" in found[0]
    assert "ruff: not found" in found[1] and "`PATH=.venv/bin:$PATH git commit" in found[1]


def test_a_cure_does_not_lead_into_the_next_error():
    records = thrice(
        failed("python -m pytest", "bash: python: command not found", 127),
        failed("python3 -m pytest", "/usr/bin/python3: No module named pytest"),
        failed(".venv/bin/python -m pytest", "OSError: connection refused on port 5432"),
        ran("docker compose up -d db"),
        ran(".venv/bin/python -m pytest", GREEN),
    )
    [text] = [text for text in texts(records, "pitfall") if "command not found" in text]
    assert "use `.venv/bin/python -m pytest`, along with `docker compose up -d db`" in text


NOISY = "ERROR: could not open the telemetry file: permission denied"
RED = "--- FAIL: TestSum\n    Error:      \tNot equal: \n    expected: 1\nFAIL"


@pytest.mark.parametrize(
    "records",
    [
        thrice(
            failed("go test", f"{NOISY}\n{RED}"), edited("a.go"), ran("go test", f"{NOISY}\nPASS")
        ),
        sessions(*[[failed("go test", f"{NOISY}\n{RED}")], [ran("go test", f"{NOISY}\nPASS")]] * 3),
        thrice(failed("go test", RED)),
        thrice(
            failed("frob run lint", "[lint] a.go:1:1: bad name (revive)\n[lint] ERROR task failed")
        ),
        thrice(failed("git rebase main", "CONFLICT (content): Merge conflict in NAME.go")),
        thrice({"tool": "Edit", "input": "a", "ok": False, "output": "Error: the file is in use"}),
        thrice(failed("./gate.sh", "Error: something went wrong")),
        thrice(failed("make; grep -c x log", "All the work is now done.")),
        thrice(ran("cat notes.md", "bash: line 1: rg: command not found\nand more"), read("a")),
    ],
    ids=range(9),
)
def test_no_pitfall_comes_of(records):
    assert texts(records, "pitfall") == []


def test_a_change_that_helped_once_is_marked_as_not_proven():
    error = failed("make docs", "sh: sphinx-build: command not found", 127)
    [lesson] = (
        x for x in listed(sessions([error], [error], [error, ran("uv run make docs")])) if x.error
    )
    assert lesson.fix is None
    assert lesson.text.endswith("Seen to help once, not proven: `uv run make docs`.")


@needs_shared
def test_a_real_models_four_tasks_teach_a_cure_for_each_error():
    lines = (SHARED / "samples/live/actions.jsonl").read_text().splitlines()
    said = brief(map(json.loads, lines)).splitlines()
    for error, cure in (
        ("python: command not found", "bin/python -m pytest"),
        ("No module named pytest", "bin/python -m pytest"),
        ("humanize._version", "src/humanize/_version.py"),
        ("ruff: not found", "PATH=/home/dev/.virtualenvs/humanize/bin"),
        ("subject must look like", 'git commit -m "feat('),
        ("Tests:", "PYTHONPATH=src"),
    ):
        assert any(cure in line.partition(error)[2] for line in said), error


@pytest.mark.parametrize(
    "noise",
    ["~/.zshrc:3: command not found: frob", "/home/ann/.bashrc: line 9: alias: --: not found"],
)
def test_what_a_shell_says_of_its_start_up_files_is_no_error(noise):
    assert texts(thrice(ran("pytest | tail", f"{noise}\n{GREEN}"))) == [
        "Tests: `pytest` passed in 3 sessions."
    ]


def test_a_dot_that_stands_for_a_folder_ends_no_sentence():
    error = "pattern ./...: directory prefix . does not contain main module"
    [text] = texts(thrice(failed("go vet ./...", error), ran("cd src && go vet ./...")), "pitfall")
    assert text.startswith(f"`{error}`")
