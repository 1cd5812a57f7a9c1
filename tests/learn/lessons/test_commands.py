"""Every command in a brief is one that somebody ran, and that really did its job."""

import json

import pytest

from tests.learn.sessions import brief, edited, failed, ran, sessions, texts, thrice

GREEN = "== 12 passed in 0.4s =="


def commands(records):
    return [text.rpartition(" passed in")[0] for text in texts(records, "command")]


@pytest.mark.parametrize(
    ("command", "output", "label"),
    [
        ("mise run lint", "", "Lint"),
        ("nx test app", GREEN, "Tests"),
        ("turbo run test", GREEN, "Tests"),
        ("xcodebuild test", "** TEST SUCCEEDED **", "Tests"),
        ("xcodebuild -scheme Shop build", "** BUILD SUCCEEDED **", "Build"),
        ("npm run test:ci", GREEN, "Tests"),
        ("dotnet test", "Aprovado!  – Com falha:     0, Aprovado:    31, Total: 31", "Tests"),
        ("bun test", "error: no stock\n 12 pass\n 0 fail", "Tests"),
        ("frob run check:types", "", "Type check"),
        ("frob fmt", "", "Format"),
        ("sqlc generate", "", "Generate"),
        ("npx tsc --noEmit", "", "Type check"),
    ],
)
@pytest.mark.parametrize("pipe", ["", " 2>&1 | tail -20"])
def test_a_job_is_known_by_the_words_of_any_runner(command, output, label, pipe):
    assert texts(thrice(ran(command + pipe, output))) == [
        f"{label}: `{command}` passed in 3 sessions."
    ]


def test_a_task_of_any_name_is_known_by_coming_after_edits():
    after = [edited("NAME.go"), ran("frob run gate")]
    assert commands(sessions(*[after] * 4)) == ["After edits: `frob run gate`"]
    assert commands(sessions(*[after[1:]] * 4)) == []


@pytest.mark.parametrize(
    "action",
    [
        ran("npx jest", "No tests found, exiting with code 0"),
        ran("cargo test", "running 0 tests\n\ntest result: ok. 0 passed; 0 failed"),
        ran("go test ./e2e/...", 'go: warning: "./e2e/..." matched no packages\nno packages'),
        ran("go test -run Sum ./api", "ok  \tshop/api\t0.1s [no tests to run]"),
        ran("python -m pytest | tail", "python : commande introuvable"),
        ran("python -m pytest | tail", "bash: ligne 1: python : commande introuvable"),
        ran("tsc | tail", "tsc: Befehl nicht gefunden"),
        ran("dotnet test | tail -1", "Com falha! – Com falha:     2, Aprovado:    29, Total: 31"),
        ran("bun test | tail", " 11 pass\n 1 fail"),
        ran("frob run lint | tail -3", "a.go:3:9: bad name (revive)\n1 issues:\n* revive: 1"),
        ran("pytest --collect-only", "12 tests collected"),
    ],
    ids=lambda action: action["output"][:30],
)
def test_no_command_is_recommended_that_did_not_do_its_job(action):
    assert commands(thrice(action)) == []


def test_one_package_without_tests_spoils_nothing():
    output = "?   \tshop/cmd\t[no test files]\nok  \tshop/api\t0.1s"
    assert commands(thrice(ran("go test ./...", output))) == ["Tests: `go test ./...`"]


def test_a_command_has_the_set_up_that_it_needs():
    bare = failed("python3 manage.py check", "ModuleNotFoundError: No module named 'django'")
    whole = "source venv/bin/activate && python3 manage.py check"
    assert commands(thrice(bare, ran(whole))) == [f"Lint: `{whole}`"]
    apart = [ran("source venv/bin/activate"), ran("python3 manage.py check")]
    assert commands(thrice(bare, *apart)) == [f"Lint: `{whole}`"]


@pytest.mark.parametrize(
    "passing",
    [
        ran("cd src && go test ./...", "ok  \tshop\t0.1s"),
        ran("go test ./...", "ok  \tshop\t0.1s", folder="src"),
        ran("go test ./...", "ok  \tshop\t0.1s", parameters={"workdir": "src"}),
    ],
)
def test_a_command_has_its_folder(passing):
    records = thrice(failed("go test ./...", "go: cannot find main module"), passing)
    assert commands(records) == ["Tests: `cd src && go test ./...`"]
    assert "→ `cd src && go test ./...`; worked in 3 of 3" in brief(records)


def test_each_part_of_a_chain_is_judged_apart():
    chain = "frob run fmt && frob run lint && frob run test"
    output = (
        "[lint] a.go:3:9: Error return value is not checked (errcheck)\n[lint] ERROR task failed"
    )
    assert commands(thrice(failed(chain, output))) == ["Format: `frob run fmt`"]


def test_a_variable_that_holds_the_program_is_filled_in():
    action = ran("P=.venv/bin/python; $P -m pytest | tail", GREEN)
    assert commands(thrice(action)) == ["Tests: `.venv/bin/python -m pytest`"]


def test_one_job_may_have_several_commands_and_a_command_several_forms():
    unit, tagged = ran("go test ./...", "ok a 1s"), ran("go test -tags=e2e ./e2e", "ok a 1s")
    records = sessions(*[[unit]] * 5, *[[unit, tagged, ran("frob run test:ui", GREEN)]] * 3)
    assert sorted(commands(records)) == [
        "Tests: `frob run test:ui`",
        "Tests: `go test -tags=e2e ./e2e`",
        "Tests: `go test ./...`",
    ]


def test_a_runs_own_files_and_test_names_are_left_out():
    records = thrice(ran("uv run pytest tests/test_NAME.py -k NAME", GREEN))
    assert commands(records) == ["Tests: `uv run pytest -k …`"]


def test_what_is_run_before_a_commit():
    steps = [
        ran("frob run build"),
        edited("NAME.go"),
        ran("frob run fmt && frob run lint"),
        ran("git add -A && git commit -m NAME"),
    ]
    assert "Before a commit: `frob run fmt` and `frob run lint`" in commands(sessions(*[steps] * 4))


@pytest.mark.parametrize("command", ["frob run --all-files", "frobalign --fix ./..."])
def test_an_unknown_program_that_works_on_every_file_after_edits(command):
    assert commands(sessions(*[[edited("NAME.go"), ran(command)]] * 4)) == [
        f"After edits: `{command}`"
    ]


@pytest.mark.parametrize(
    "move", ["cd D:/shop/src &&", "cd /d/shop/src &&", r"Set-Location D:\Shop\src;"]
)
def test_a_windows_folder_is_one_however_it_is_spelt(loopd, tmp_path, move):
    for n in range(3):
        call = {"type": "tool_use", "id": "c", "name": "Bash"}
        call |= {"input": {"command": f"{move} go test ./..."}}
        result = {"type": "tool_result", "tool_use_id": "c", "content": "ok  \tshop\t0.1s"}
        turns = (("user", f"Mend part {n}", ""), ("assistant", [call], r"\src"))
        lines = (
            {"type": role, "uuid": f"{n}-{at}", "sessionId": f"s{n}", "cwd": rf"D:\shop{folder}"}
            | {"timestamp": f"2026-03-0{n + 1}T10:00:0{at}Z", "gitBranch": "main"}
            | {"message": {"id": f"m{n}{at}", "role": role, "content": content}}
            for at, (role, content, folder) in enumerate((*turns, ("user", [result], r"\src")))
        )
        (tmp_path / f"{n}.jsonl").write_text("".join(f"{json.dumps(x)}\n" for x in lines))
    loopd("import", *tmp_path.glob("*.jsonl"))
    assert "Tests: `cd src && go test ./...` passed in 3 sessions." in loopd.brief("shop")


def test_one_command_before_a_commit_is_said_once():
    steps = [edited("NAME.go"), ran("frob run lint"), ran("git commit -am NAME")]
    assert texts(sessions(*[steps] * 4)) == [
        "Lint: `frob run lint` passed in 4 sessions, and is run before a commit."
    ]


def test_a_job_has_at_most_three_commands():
    steps = [ran(f"frob run test:{part}", GREEN) for part in ("unit", "e2e", "api", "web")]
    assert len(commands(thrice(*steps))) == 3


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        (["tests/auth"] * 4 + ["tests/cart"] * 3, "pytest -q …"),
        (["tests/unit"] * 6 + ["tests/cart"], "pytest -q tests/unit"),
        (["tests/unit tests/api"] * 3, "pytest -q tests/unit tests/api"),
    ],
)
def test_a_folder_is_no_part_of_the_command_if_others_are_run_in_its_place(targets, expected):
    records = sessions(*([ran(f"pytest -q {target}", GREEN)] for target in targets))
    assert commands(records) == [f"Tests: `{expected}`"]
