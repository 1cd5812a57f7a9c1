"""`brief`, `runs` and `show`."""

import subprocess
import sys

from tests.making import dated


def git(loopd, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    command = ["git", *identity, *arguments]
    subprocess.run(command, cwd=loopd.home.parent, env=loopd.env, check=True, capture_output=True)


def test_the_default_brief_is_the_repositorys_from_any_folder_or_worktree(loopd, tmp_path):
    git(loopd, "init", "Shop")
    git(loopd, "-C", "Shop", "commit", "--allow-empty", "-m", "Start")
    git(loopd, "-C", "Shop", "worktree", "add", "../fix-login")
    git(loopd, "clone", "--bare", "Shop", "shop.git")
    git(loopd, "-C", "shop.git", "worktree", "add", "../from-bare")
    (tmp_path / "Shop/src").mkdir()
    loopd.ingest(*dated([{"project": "git@example.com:acme/shop.git"}]))

    for folder in ("Shop", "Shop/src", "fix-login", "from-bare"):
        assert loopd("brief", cwd=tmp_path / folder).stdout == loopd.brief("shop")
    assert loopd("brief").stdout == loopd.brief("_general")


def test_an_unknown_tag_gives_the_general_brief_and_says_so(loopd):
    done = loopd("brief", "nothing")
    assert done.stdout == loopd.brief("_general") != ""
    assert "no runs for nothing" in done.stderr
    assert list(loopd.briefs()) == ["_general.md"]


def test_several_tags_give_each_brief_once(loopd):
    loopd.ingest(*dated([{"tags": "auth"}, {"tags": "db"}]))
    both = f"{loopd.brief('db')}\n{loopd.brief('auth')}"
    assert loopd("brief", "DB", "auth,db").stdout == both


def test_json_has_exactly_the_files_lessons(loopd):
    failed = {"outcome": "failure", "error": "No module named 'psycopg'", "notes": "Use uv run"}
    loopd.ingest(*dated([{"tags": "db"} | run for run in (failed, failed, failed, {})]))
    brief = loopd.json("brief", "db")
    assert (brief["tag"], brief["runs"], brief["success_rate"]) == ("db", 4, 0.25)
    listed = [line for line in loopd.brief("db").splitlines() if line.startswith("- ")]
    assert listed == [f"- {lesson['text']} [{lesson['id']}]" for lesson in brief["lessons"]] != []


def test_a_deleted_brief_is_written_again(loopd):
    loopd.ingest(*dated([{"tags": "db"}]))
    brief = loopd.brief("db")
    (loopd.home / "briefs/db.md").unlink()
    assert loopd("brief", "db").stdout == brief


def test_a_brief_is_utf8_in_any_locale(loopd):
    loopd.ingest(*dated([{"tags": "db", "outcome": "failure", "error": "接続できません"}]))
    loopd.env["PYTHONIOENCODING"] = "latin-1"
    assert "接続できません" in loopd("brief", "db").stdout


def test_aliases_apply_to_past_runs_and_can_be_taken_back(loopd):
    loopd.ingest(*dated([{"tags": "golang"}, {"tags": "go, golang"}, {"project": "a/old-shop"}]))
    before = loopd.briefs()
    (loopd.home / "config.toml").write_text('[aliases]\nGolang = "go"\nold-shop = "shop"')
    briefs = loopd.json("brief", "shop", "golang")
    assert [(brief["tag"], brief["runs"]) for brief in briefs] == [("shop", 1), ("go", 2)]
    assert sorted(loopd.briefs()) == ["_general.md", "go.md", "shop.md"]

    (loopd.home / "config.toml").unlink()
    loopd("status")
    assert loopd.briefs() == before


def test_quick_commands_load_nothing_heavy(loopd):
    loopd.ingest(*dated([{"tags": "db"}]))

    def imported(*arguments, heavy=("peewee", "structlog", "watchdog")):
        loopd.command = [sys.executable, "-X", "importtime"]
        names = {line.split()[-1] for line in loopd(*arguments).stderr.splitlines()}
        return names & set(heavy)

    assert imported("-m", "loopd", "runs") == {"peewee"}
    for command in (["brief"], ["brief", "db", "--json"], ["version"], ["--help"]):
        assert imported("-m", "loopd", *command) == set()
    assert imported("-c", "import loopd; loopd.drop({'task': 'a', 'outcome': 'ok'})") == set()
    heavy = ("msgspec", "orjson", "tomlkit", "mcp", "loopd.agents.logs", "loopd.engine")
    assert imported("-m", "loopd", "--help", heavy=heavy) == set()


def test_runs_are_listed_newest_first_and_can_be_narrowed(loopd):
    assert (loopd("runs").stdout, loopd.json("runs")) == ("", [])
    loopd.ingest(*dated([{"outcome": "failure"}] + [{}] * 21))
    assert [run["task"] for run in loopd.json("runs", "--last", 2)] == ["task 21", "task 20"]
    assert len(loopd("runs").stdout.splitlines()) == 20
    assert [run["task"] for run in loopd.json("runs", "--outcome", "failure")] == ["task 0"]


def test_show_takes_an_id_or_a_key_and_adds_the_actions(loopd):
    actions = [{"tool": "bash", "input": "make"}]
    loopd.ingest(*dated([{"id": "run-001", "actions": actions, "mood": "calm"}] * 2))
    newer, older = loopd.json("runs")
    assert "actions" not in older and older["mood"] == "calm"
    assert loopd.json("show", older["key"]) == older | {"actions": actions}
    shown = loopd("show", "run-001").stdout
    assert newer["task"] in shown and older["key"] in shown
    assert "'run-002'" in loopd("show", "run-002", code=1).stderr
