"""Each of a newcomer's steps says what it found, and the one thing to do next."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from tests.agents.test_import import NO_PSYCOPG, Log
from tests.repositories import Repository
from tests.talking import DRAFTS, TASKS, sessions


def next_command(said):
    [step] = re.findall(r"Next: .*", said)
    return step.split("`")[1]


def everything(done):
    return done.stdout + done.stderr


def on_a_terminal(loopd, *arguments, cwd=None):
    ours, theirs = pty.openpty()
    how = {"env": loopd.env, "cwd": cwd or loopd.home.parent, "stdout": theirs, "stderr": theirs}
    shown = b""
    with subprocess.Popen([*loopd.command, *arguments], **how), open(ours, "rb", 0) as terminal:
        os.close(theirs)
        with suppress(OSError):
            while more := terminal.read(4096):
                shown += more
    return shown.decode()


def write_logs(tmp_path, project, numbers, error=NO_PSYCOPG, fix="uv run"):
    folder = Repository(tmp_path / project).path
    for n in numbers:
        log = Log(tmp_path / f".claude/projects/{project}/{n}.jsonl", folder, f"s{n}", n * 100)
        log.prompt(TASKS[n]).bash("pytest", error, 1)
        log.bash(f"{fix} pytest", "3 passed")
    return folder


def test_each_step_leads_to_the_next(loopd, tmp_path):
    shop = write_logs(tmp_path, "shop", range(3, 6))
    loopd.ingest(*sessions(*DRAFTS))

    assert next_command(loopd("import").stdout) == "loopd brief shop"
    assert "general brief. Next: run `loopd brief` in a" in on_a_terminal(loopd, "brief")
    assert next_command(on_a_terminal(loopd, "brief", cwd=shop)) == "loopd setup"
    assert everything(loopd("brief", cwd=shop)) == loopd.brief("shop")

    said = loopd("setup", input="y\n").stdout
    assert "To finish:\n- Restart Claude Code" in said and next_command(said) == "loopd review"
    assert next_command(loopd.json("setup", "claude")["next_steps"][-1]) == "loopd review"
    assert "Next" not in on_a_terminal(loopd, "brief", cwd=shop)

    said = everything(loopd("review", input="a\n"))
    assert "until you accept it" in said and next_command(said) == "loopd brief shop"
    assert next_command(loopd("setup").stdout) == "loopd status"


def test_import_quotes_each_projects_own_brief_and_only_when_something_is_new(loopd, tmp_path):
    write_logs(tmp_path, "shop", range(3))
    write_logs(
        tmp_path, "blog", (3, 4), "ModuleNotFoundError: No module named 'yaml'", "poetry run"
    )
    _, *parts = loopd("import").stdout.split("Top lessons of ")
    for project, part in zip(("shop", "blog"), parts, strict=True):
        lines = {line for line in part.splitlines() if line.startswith("- ")}
        assert part.startswith(project) and lines
        assert lines <= set(loopd.brief(project).splitlines())
    assert "Top lessons" not in loopd("import").stdout


def test_a_warning_does_not_push_the_next_step_from_the_last_line(loopd, tmp_path):
    write_logs(tmp_path, "shop", range(3))
    (loopd.home / "projects.json").write_text("{")
    lines = on_a_terminal(loopd, "import").splitlines()
    assert any("Warning: " in line for line in lines)
    assert next_command(lines[-1]) == "loopd brief shop"


def test_import_quotes_an_error_of_two_projects_once(loopd, tmp_path):
    write_logs(tmp_path, "shop", range(3))
    write_logs(tmp_path, "blog", (3, 4))
    assert loopd("import").stdout.count("psycopg") == 1
    assert "psycopg" in loopd.brief("blog")


@pytest.mark.parametrize("command", ["import", "review", "status"])
def test_with_no_runs_the_next_step_depends_on_what_is_installed(loopd, tmp_path, command):
    assert next_command(everything(loopd(command))) == "loopd start"
    (tmp_path / ".claude/projects").mkdir(parents=True)
    said = everything(loopd(command))
    # `status` has a line of its own for an agent that is not set up.
    assert "`loopd setup" in said and "`loopd import`" not in said


def test_an_empty_brief_leads_to_the_logs(loopd, tmp_path):
    write_logs(tmp_path, "shop", [0])
    assert next_command(on_a_terminal(loopd, "brief")) == "loopd import"


def test_an_agent_without_hooks_is_led_to_the_daemon_and_its_folders(loopd, tmp_path):
    shop = Repository(tmp_path / "shop").path
    assert next_command(loopd("setup", "agents-md", cwd=shop).stdout) == "loopd start"
    try:
        said = loopd("start").stderr
        assert str(loopd.inbox) in said and f"{loopd.home}/briefs/<tag>.md" in said
        (loopd.inbox / "run.json").write_text(re.search(r"\{.*\}", said)[0])
        loopd.wait_until(lambda: loopd.brief("auth"), "the example's brief")
    finally:
        stopped = loopd("stop").stderr
    assert "`loopd start`" in stopped


def test_status_makes_no_success_rate_of_inferred_outcomes(loopd, tmp_path):
    loopd.ingest({"task": "Add a cart", "outcome": "failure"})
    assert "Runs       1 (0% succeeded)\n" in loopd("status").stdout
    write_logs(tmp_path, "shop", range(3))
    loopd("import")
    assert "Runs       4\n" in loopd("status").stdout
    state = loopd.json("status")
    assert (state["success_rate"], state["has_inferred_outcomes"]) == (0.75, True)
