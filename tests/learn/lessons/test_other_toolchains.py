"""The same kinds of result and cure, as other languages' tools and unknown runners give them."""

import json

import pytest

from tests.learn.sessions import edited, failed, listed, ran, sessions, texts, thrice

EDIT, GREEN = edited("src/NAME.x"), "12 passed"
LOGGED = "Traceback (most recent call last):\nOSError: connection refused"


def often(*steps):
    return sessions(*[steps] * 4)


@pytest.mark.parametrize("pipe", ["", " | tail"])
@pytest.mark.parametrize(
    ("command", "summary"),
    [
        ("mix test", "12 tests, 0 failures"),
        ("flutter test", "00:03 +12: All tests passed!"),
        ("node --test", "ℹ tests 12\nℹ pass 12\nℹ fail 0"),
        ("cargo nextest run", "Summary [0.1s] 12 tests run: 12 passed, 0 skipped"),
        ("Invoke-Pester", "Tests Passed: 12, Failed: 0"),
        ("frob rapide", "passed=12 failed=0"),
    ],
)
def test_a_green_summary_outweighs_what_tests_log(command, summary, pipe):
    records = thrice(EDIT, ran(command + pipe, f"{LOGGED}\n{summary}"))
    assert texts(records) == [f"Tests: `{command}` passed in 3 sessions."]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("bin/rails test", "0 runs, 0 assertions, 0 failures"),
        ("./gradlew test", "> Task :test NO-SOURCE\nBUILD SUCCESSFUL"),
        ("dotnet test", "No test matches the given testcase filter"),
        ("pnpm --filter web test", "No projects matched the filters"),
        ("make test", "make: Nothing to be done for 'test'."),
        ("pytest", "== 12 skipped in 0.1s =="),
        ("ruff check x", "warning: No Python files found\nAll checks passed!"),
        ("npm run lint | tail", "sh: eslint: orden no encontrada"),
        ("npm run build | tail", "Fehler: Modul nicht gefunden"),
        ("pytest; echo done", "pytest : commande introuvable\ndone"),
        ("frob test | tail", "passed=10 failed=2"),
        ("rubocop | tail", "12 files inspected, 3 offenses detected"),
        ("cargo fmt --check | head", "Diff in /shop/a.rs:1:"),
        ("createuser ann test", ""),
        ("rsync -a src build", ""),
        ("kubectl -n test get pods", ""),
        ("pnpm dev", ""),
        ("curl localhost/health", "passed: 3, failed: 0"),
    ],
)
def test_no_command_of_record_comes_of(command, output):
    assert texts(often(EDIT, ran(command, output)), "command") == []


@pytest.mark.parametrize(
    ("command", "job"),
    [
        ("pnpm -F web test", "Tests"),
        ("pnpm --filter web test", "Tests"),
        ("yarn workspace shop-ui test", "Tests"),
        ("npx nx run-many -t test", "Tests"),
        ("npx nx affected --target=lint", "Lint"),
        ("deno task test", "Tests"),
        ("zig build test", "Tests"),
        ("./gradlew :app:testDebugUnitTest", "Tests"),
        ("./gradlew ktlintCheck", "Lint"),
        ("./gradlew assembleDebug", "Build"),
        ("npm run ci:lint", "Lint"),
        ("tox -e lint", "Lint"),
        ("dart analyze", "Lint"),
        ("ruff format .", "Format"),
        ("mix credo --strict", "After edits"),
        ("just ci", "After edits"),
        ("frob qa", "After edits"),
    ],
)
def test_a_task_is_known_for_what_it_is(command, job):
    assert texts(often(EDIT, ran(command))) == [f"{job}: `{command}` passed in 4 sessions."]


@pytest.mark.parametrize(
    ("steps", "whole"),
    [
        (["nvm use 20 && npm test"], "nvm use 20 && npm test"),
        (["conda activate shop", "npm test"], "conda activate shop && npm test"),
        (["set -a; . ./.env; npm test"], "set -a && . ./.env && npm test"),
        (["$env:TZ='UTC'; npm test"], "$env:TZ='UTC' && npm test"),
        ([r".\.venv\Scripts\Activate.ps1; npm test"], "./.venv/Scripts/Activate.ps1 && npm test"),
        (["cd web && ls", "npm test"], "cd web && npm test"),
        (["Set-Location web; npm test"], "cd web && npm test"),
    ],
)
def test_what_works_has_all_that_the_shell_needed(steps, whole):
    records = thrice(failed("npm test", "Error: TZ must be set"), *map(ran, steps))
    assert texts(records, "command") == [f"Tests: `{whole}` passed in 3 sessions."]
    assert " → " in texts(records, "pitfall")[0]


@pytest.mark.parametrize(
    ("command", "error", "then", "advice"),
    [
        ("timeout 9 mix test", "zsh: command not found: timeout", "gtimeout 9 mix test", "gtime"),
        ("chronic frob sync", "sh: 1: chronic: not found", "frob sync", "use `frob sync`"),
        ("cargo test --offline", "error: no such package", "cargo test", "without `--offline`"),
        ("NODE_ENV=prod npm test", "Error: not supported", "npm test", "without `NODE_ENV`"),
        ("./bin/go.sh", "sh: ./bin/go.sh: Permission denied", "sh bin/go.sh", "`sh bin/go.sh`"),
        ("stat -c %s NAME", "stat: illegal option -- c", "stat -f %z NAME", "without `-c`"),
        ("hub pr show NUMBER", "bash: hub: command not found", "gh pr view NUMBER", "gh pr view"),
        ("gh issue view NUMBER", "Error: it is gone", "gh api repos/o/r/issues/NUMBER", "gh api"),
        ("git push", "fatal: The branch NAME has no upstream", "git push -u origin NAME", "`-u`"),
        ("npm run types", 'npm error Missing script: "types"', "npx tsc --noEmit", "npx tsc"),
        ("cd web && make", "sh: cd: web: No such file", "cd /srv/web && make", "`cd /srv/web &&"),
        ("curl -s a/b?c | jq .", "zsh: no matches found: a/b?c", "curl 'a/b?c' | jq .", "quote it"),
        (
            "apt-get update && apt-get install jq && pip install six",
            "E: Could not open lock file /var/lib/apt/lock - open (13: Permission denied)",
            "sudo apt-get update && sudo apt-get install jq && pip install six",
            "`sudo apt-get update`",
        ),
    ],
)
def test_a_cure(command, error, then, advice):
    [text] = texts(thrice(failed(command, error), ran(then)), "pitfall")
    assert advice in text.partition(" → ")[2]


@pytest.mark.parametrize("flag", ["--locked", "--dry-run", "--all-features", "--lib"])
def test_to_ask_for_less_is_no_cure(flag):
    records = thrice(failed(f"cargo test {flag}", "error: no such package"), ran("cargo test"))
    assert [lesson.fix for lesson in listed(records) if lesson.error] == [None]


def test_a_missing_folder_is_cured_by_the_step_that_makes_it():
    clone = "git clone https://example.com/shop.git /srv/shop"
    error = failed("cd /srv/shop && ls", "bash: cd: /srv/shop: No such file or directory")
    [text] = texts(thrice(error, ran(clone), ran("cd /srv/shop && git fetch")), "pitfall")
    assert f"first `{clone}`" in text


def test_a_red_test_shows_that_the_tests_could_start():
    refused = failed("mix test --fast", "** (Mix) unknown option --fast")
    [text] = texts(thrice(refused, failed("mix test", "2 passed, 1 failed")), "pitfall")
    assert "without `--fast`" in text


@pytest.mark.parametrize(
    ("before", "error", "after", "advice"),
    [
        ({"depth": "yes"}, "Error: depth must be none or all", {"depth": "all"}, "`depth=all`"),
        ({"model": "x4"}, "Error: x4 is not supported", {}, "without `model`"),
        ({"vault": "a"}, "Error: vault must be set", {"vault": "walrus"}, "`vault=…`"),
    ],
)
def test_any_tools_parameter_may_be_the_cure(before, error, after, advice):
    def call(fields, output):
        given = json.dumps({"text": "about NAME"} | fields)
        return {"tool": "mcp__db__ask", "input": given, "ok": not output, "output": output}

    [text] = texts(thrice(call(before, error), call(after, "")), "pitfall")
    assert advice in text.partition(" → ")[2]


def test_a_reason_given_in_words_is_no_cure():
    way_out = {"sandbox_permissions": "require_escalated", "justification": "It needs the host"}
    error = failed("cargo build", "error: could not resolve host")
    [text] = texts(thrice(error, ran("cargo build", parameters=way_out)), "pitfall")
    assert "outside the sandbox" in text


@pytest.mark.parametrize("said", ["", "Timeout: command exceeded 120s", "Terminated: 15"])
def test_a_time_out_in_any_words_is_tied_to_its_command(said):
    steps = [failed("git log", said, 124), ran("git --no-pager log")]
    steps += [failed("npm test", said, 124), ran("CI=1 npm test", GREEN)]
    git, npm = sorted(texts(thrice(*steps), "pitfall"))
    assert "from `git log`" in git and "from `npm test`" in npm and "CI=1" in npm


def test_a_short_message_has_variants_too():
    wordings = (
        "The lock is stale",
        "** (Mix) The lock is stale",
        "Error: The lock is stale; see a",
    )
    [text] = texts(sessions(*([failed("mix test", said)] for said in wordings)), "pitfall")
    assert "(3 sessions)" in text


def test_a_letter_of_the_files_name_does_not_part_an_editors_error():
    def steps(name):
        said = f'sed: 1: "{name}.go": invalid command code {name[0]}'
        return failed(f"sed -i s/a/b/ {name}.go", said), ran(f"sed -i '' s/a/b/ {name}.go")

    [lesson] = listed(sessions(*map(steps, ("cart", "mail", "user"))))
    assert lesson.sessions == 3 and not lesson.includes


def test_a_line_that_opens_every_commands_output_is_no_error():
    noise = "Error: could not load plugin telemetry: no such file"
    steps = ran("frob status", f"{noise}\nclean"), ran("frob list", f"{noise}\na")
    assert texts(thrice(*steps, failed("npm test", f"{noise}\n1 failed")), "pitfall") == []


@pytest.mark.parametrize(
    ("check", "output", "fixer"),
    [
        ("mix format --check-formatted", "** (Mix) mix format failed", "mix format"),
        ("./gradlew spotlessCheck", "BUILD FAILED", "./gradlew spotlessApply"),
        ("mvn verify", "[ERROR] Some files had format violations", "mvn spotless:apply"),
        ("vendor/bin/phpcs", "FOUND 1 ERROR", "vendor/bin/phpcbf"),
        ("make lint", "NAME.go: File is not properly formatted", "make fmt"),
        ("frob lint", "NAME.x: imports are out of order", "frob tidy"),
    ],
)
def test_a_fixer_is_what_came_between(check, output, fixer):
    [text] = texts(thrice(EDIT, failed(check, output), ran(fixer), ran(check)), "check")
    assert text.endswith(f"→ first `{fixer}`; worked in 3 of 3.")


def test_a_cure_that_a_check_gives_is_not_said_again():
    error = failed("dotnet build", "a.targets(1,1): error MSB3073: could not load the tool")
    records = thrice(error, ran("dotnet tool install gen"), ran("dotnet build"))
    assert len([text for text in texts(records) if "MSB3073" in text]) == 1
