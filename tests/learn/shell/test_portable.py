"""What another project may be told. The commands and notes are made up."""

import pytest

from loopd.learn.extract.mine import mine
from loopd.learn.shell.portable import note_may_cross
from loopd.learn.shell.safety import overrides_a_safeguard
from loopd.record.run import Action


def bare_forms(failing, *cure):
    error = Action("bash", failing, False, 1, "RuntimeError: the widget store is not ready")
    (occurrence,) = mine([error, *(Action("bash", c, True) for c in cure)]).occurrences.values()
    return {attempt.bare for attempt in occurrence.attempts}


@pytest.mark.parametrize(
    "variable",
    ["CI=1", "RAILS_ENV=test", "LC_ALL=C.UTF-8", "PYTHONPATH=.", "CC=clang", "TZ=Europe/Berlin"],
)
def test_a_value_that_means_the_same_everywhere_crosses(variable):
    assert bare_forms("pytest", f"{variable} pytest") == {f"{variable} pytest"}


@pytest.mark.parametrize(
    "variable",
    ["DB_HOST=10.0.0.5", "AWS_PROFILE=acme", "APP_ENV=staging", "KUBECONFIG=~/.kube/acme.yaml"],
)
def test_any_other_value_stays_behind(variable):
    name = variable.partition("=")[0]
    assert bare_forms("pytest", f"{variable} pytest") == {f"{name}=… pytest"}
    assert bare_forms("pytest", f"export {variable}", "pytest") == {f"export {name}=…"}


@pytest.mark.parametrize(
    "variable",
    [
        "DISABLE_DATABASE_ENVIRONMENT_CHECK=1",
        "PYTHONHTTPSVERIFY=0",
        "npm_config_strict_ssl=false",
        "GOSUMDB=off",
        "AUTH_DISABLED=true",
        "NO_VERIFY=1",
        "ALLOW_REMOTE_DATABASE=1",
        "OAUTHLIB_INSECURE_TRANSPORT=1",
    ],
)
def test_a_variable_that_switches_a_check_off_stays_with_all_that_came_with_it(variable):
    assert overrides_a_safeguard(f"{variable} pytest")
    assert bare_forms("pytest", f"{variable} uv run pytest") == {""}
    assert bare_forms("pytest", f"export {variable}", "pytest") == {""}


@pytest.mark.parametrize("variable", ["FORCE_COLOR=1", "NO_COLOR=1", "CGO_ENABLED=0", "NODE_ENV=a"])
def test_other_switches_override_nothing(variable):
    assert not overrides_a_safeguard(variable)


def test_a_folder_does_not_cross_without_the_script_that_it_was_for():
    assert bare_forms("python check.py", "cd tools && python check.py") == {""}


@pytest.mark.parametrize(
    "note",
    [
        "Use uv run pytest",
        "Use `python3`, not `python`.",
        "Run the tests with TZ=UTC.",
        "Wait 30 seconds and retry; the API is rate limited.",
        "Pass --no-pager to git.",
        "Quote the pattern for zsh.",
        "Use pnpm instead of npm",
    ],
)
def test_a_note_that_holds_anywhere_crosses(note):
    assert note_may_cross(note)


@pytest.mark.parametrize(
    "note",
    [
        "Run ./scripts/seed.sh --env acme-prod",
        "Run docker compose up -d db",
        "Start Redis before the tests.",
        "Fixed by installing libpq.",
        "Run npm ci",
        "Run make fixtures",
        "Run acmectl",
        "Use `acmectl warm`",
        "The port is in config/app.yaml",
        "Point it at db.acme.internal",
        "Use the acme-eu account",
        "Use pytest --live",
        "Use git -C shop status",
        "Set AWS_PROFILE=acme",
        "Set NO_VERIFY=1",
        "Use the production database.",
        "Delete the lock.",
        "Сначала запусти базу",
    ],
)
def test_a_note_with_a_step_a_path_or_an_argument_stays(note):
    assert not note_may_cross(note)
