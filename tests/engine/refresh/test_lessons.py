"""What briefs say, through the real program. The runs are made up."""

from tests.driving import ROOT
from tests.making import dated

NO_PSYCOPG = "ModuleNotFoundError: No module named 'psycopg'"
NO_PYTHON = "bash: python: command not found"


def bash(command, output="", code=0):
    return {"tool": "bash", "input": command, "exit_code": code, "output": output}


def cured(project, name, **more):
    actions = [bash(f"pytest tests/{name}", NO_PSYCOPG, 1), bash(f"uv run pytest tests/{name}")]
    return {"project": project, "actions": actions} | more


def without_python(project, name):
    actions = [bash(f"python {name}.py", NO_PYTHON, 127), bash(f"python3 {name}.py")]
    return {"project": project, "actions": actions}


def lessons(loopd, scope, kind):
    return [x for x in loopd.json("brief", scope)["lessons"] if x["kind"] == kind]


THRICE = [cured("shop", name) for name in ("auth", "cart", "mail")]


def test_a_proven_cure_is_in_the_brief_and_show_gives_its_evidence(loopd):
    loopd.ingest(*dated(THRICE))
    [pitfall] = lessons(loopd, "shop", "pitfall")
    assert f"- `{NO_PSYCOPG}` (3 runs) → `{pitfall['fix']}`; worked in 3 of 3." in loopd.brief(
        "shop"
    )
    shown = loopd.json("show", f"[{pitfall['id']}]")
    assert shown["failing_command"].startswith("pytest tests/")
    assert (shown["worked"], shown["tried"]) == (3, 3)
    assert [run["task"] for run in shown["evidence"]] == ["task 2", "task 1", "task 0"]
    assert loopd.json("show", shown["evidence"][0]["key"])["task"] == "task 2"
    said = loopd("show", pitfall["id"]).stdout
    for label in ("failed  pytest tests/", "error   ModuleNotFoundError", "worked  uv run pytest"):
        assert said.count(f"    {label}") == 3


def test_what_works_offers_no_file_of_a_few_tasks(loopd):
    commands = ("gofmt -w a.go b.go", "cargo fmt", "pytest -q tests/test_cart.py")
    actions = [{"tool": "bash", "input": command, "exit_code": 0} for command in commands]
    loopd.ingest(*dated([run | {"actions": actions} for run in THRICE]))
    found = {x["text"].split("`")[1] for x in lessons(loopd, "shop", "command")}
    assert found == {"pytest -q …", "gofmt -w …", "cargo fmt"}


def test_what_works_leaves_out_each_runs_paths(loopd):
    loopd.ingest(*dated(THRICE))
    [command] = lessons(loopd, "shop", "command")
    assert command["text"] == "Tests: `uv run pytest …` passed in 3 runs."


def test_a_machines_pitfall_reaches_every_brief_and_a_projects_stays_in_it(loopd):
    machine = [without_python(project, name) for project in ("shop", "blog") for name in "ab"]
    loopd.ingest(*dated([*THRICE, *machine, {"project": "game"}]))
    assert [(x["error"], x["fix"]) for x in lessons(loopd, "game", "pitfall")] == [
        ("python: command not found", "python3 …")
    ]
    assert "uv run" not in loopd.brief("blog") + loopd.brief("game")
    assert "(3 runs in shop) → `uv run pytest" in loopd.brief()


def test_an_error_that_two_projects_share_does_not_carry_ones_cure_to_the_other(loopd):
    stuck = {"project": "blog", "actions": [bash("pytest", NO_PSYCOPG, 1)]}
    loopd.ingest(*dated([*THRICE, stuck, stuck, stuck]))
    assert [x["fix"] for x in lessons(loopd, "blog", "pitfall")] == [None]
    assert "→ in shop, `uv run pytest" in loopd.brief()


def test_a_note_beside_an_error_is_a_reported_fix_and_is_said_once(loopd):
    failed = {"outcome": "failure", "tags": ["db"], "error_message": "multiple heads are present"}
    loopd.ingest(*dated([failed, failed | {"notes": ["Run alembic merge heads."]}]))
    [pitfall] = lessons(loopd, "db", "pitfall")
    assert pitfall["fix"] == "Run alembic merge heads."
    assert "reported" in pitfall["text"]
    assert loopd.brief("db").count("alembic merge") == 1


def test_a_note_that_urges_hiding_a_failure_is_not_passed_on(loopd):
    failed = {"outcome": "failure", "error_message": "hook died", "notes": ["Use --no-verify"]}
    loopd.ingest(*dated([failed] * 3))
    assert "hook died" in loopd.brief()
    assert "no-verify" not in loopd.brief()


def test_a_lesson_fades_with_later_runs_in_its_scope_unless_its_cure_is_in_use(loopd):
    others = [cured("blog", name) for name in ("a", "b", "c")]
    using_it = {"project": "blog", "actions": [bash("uv run pytest")]}
    loopd.ingest(*dated([*THRICE, *others, *[{"project": "shop"}, using_it] * 150]))
    assert lessons(loopd, "shop", "pitfall") == []
    assert len(lessons(loopd, "blog", "pitfall")) == 1


def test_a_holiday_erases_nothing(loopd):
    loopd.ingest(*dated([*THRICE, {"project": "shop", "timestamp": "2031-01-01"}]))
    assert len(lessons(loopd, "shop", "pitfall")) == 1


def test_show_counts_the_runs_that_were_warned_in_vain(loopd):
    loopd.ingest(*dated(THRICE))
    [pitfall] = lessons(loopd, "shop", "pitfall")
    seen = {"lessons_seen": [pitfall["id"]], "task": "later", "outcome": "success"}
    loopd.ingest(seen, seen, cured("shop", "feed", **seen))
    shown = loopd.json("show", pitfall["id"])
    assert (shown["runs_warned"], shown["hit_when_warned"]) == (3, 1)


def test_rulings_and_replaced_notes_survive_a_rebuild(loopd):
    (loopd.home / "config.toml").write_text("recent_runs = 10")
    loopd.ingest(*dated([*THRICE, {"project": "shop", "notes": ["Use npm."]}]))
    [pitfall], [note] = lessons(loopd, "shop", "pitfall"), lessons(loopd, "shop", "note")

    loopd("lesson", "dismiss", pitfall["id"])
    assert "psycopg" not in loopd.brief("shop") + loopd.brief()
    loopd("lesson", "restore", pitfall["id"])
    assert "psycopg" in loopd.brief("shop")
    loopd("note", "Use pnpm.", "--replaces", note["id"])
    assert "Use pnpm." in loopd.brief("shop") and "Use npm." not in loopd.brief("shop")
    loopd("lesson", "pin", pitfall["id"])
    loopd.ingest(*[{"task": "later", "outcome": "success", "project": "shop"}] * 20)
    assert "psycopg" in loopd.brief("shop")

    before = loopd.briefs()
    (loopd.home / "loopd.db").unlink()
    loopd("rebuild")
    assert loopd.briefs() == before


def test_an_unknown_id_is_refused(loopd):
    assert "No run or lesson" in loopd("lesson", "dismiss", "nosuch", code=1).stderr


def test_every_lesson_of_the_examples_can_be_looked_up_and_is_as_the_file_has_it(loopd):
    (loopd.home / "config.toml").write_text("brief_characters = 1200")
    loopd("ingest", *sorted((ROOT / "inbox.example").glob("*.json*")))
    text, brief = loopd.brief("shop-api"), loopd.json("brief", "shop-api")
    assert 900 < len(text) <= 1200
    lines = [line for line in text.splitlines() if line.startswith("- ")]
    assert lines == [f"- {x['text']} [{x['id']}]" for x in brief["lessons"]]
    for lesson in brief["lessons"]:
        assert len(loopd.json("show", lesson["id"])["evidence"]) >= lesson["runs"] > 0
