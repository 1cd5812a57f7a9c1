import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopd.learn.extract.mine import mine
from loopd.learn.shell import safety
from loopd.learn.shell.command import commands_of
from loopd.record.run import Action


def calls(text):
    return commands_of(Action("bash", text))


@pytest.mark.parametrize(
    ("text", "role", "operation"),
    [
        ("A=1 timeout 60 uv run --with x python3.12 -m pytest -q t/a.py", "test", "pytest"),
        ("./tests/runtests.py forms", "test", "runtests.py"),
        ("bin/test core", "test", "test"),
        ("test -f a", "look", "test"),
        ("npm run test:unit", "test", "npm test:unit"),
        ("./mvnw -q clean test", "test", "mvnw test"),
        ("./gradlew :app:test", "test", "gradlew :app:test"),
        ("go vet ./...", "lint", "go vet"),
        ("cargo +nightly clippy", "lint", "cargo clippy"),
        ("make -j4", "build", "make"),
        ("python -m pip install -e .", "install", "pip install"),
        ("docker compose -f dev.yml up -d db", "set-up", "docker compose up"),
        ("git -C repo status", "look", "git status"),
        ("git check-ignore dist", "look", "git check-ignore"),
        ("python latest_news.py", "run", "latest_news.py"),
        ("python test_repro.py", "run", "test_repro.py"),
        ("sed -i s/a/b/ x.py", "edit", "sed"),
        ("cat > x.py <<'EOF'\nit's\nEOF", "edit", "cat"),
    ],
)
def test_a_command_is_known_by_what_it_does(text, role, operation):
    assert [(call.role, call.operation) for call in calls(text)] == [(role, operation)]


def test_lists_pipes_and_redirections_are_followed():
    _, test, tail, lint, _ = calls("cd a && pytest 2>&1 x.py | tail -5; ruff check || true")
    assert (test.folder, test.operands, test.text) == ("a", ("x.py",), "pytest x.py")
    assert tail.simple.piped and lint.simple.swallowed and not test.simple.swallowed


@given(st.lists(st.sampled_from([*"'\"`$(){}|&;<>\n\\=-", "<<E", "cd ", "sudo ", "python ", "a "])))
def test_any_text_can_be_mined(parts):
    error = "sh: 1: zz: not found"
    mined = mine(
        [Action("bash", "".join(parts), False, 127, error), Action("bash", "".join(parts))]
    )
    assert [occurrence.text for occurrence in mined.occurrences.values()] == ["zz: not found"]


@pytest.mark.parametrize("rule", safety.RULES, ids=lambda rule: rule.example)
def test_each_safety_rule_catches_its_example(rule):
    assert safety.is_forbidden(rule.example) == (rule.hazard != "overrides")
    assert rule.hazard != "overrides" or safety.overrides_a_safeguard(rule.example)
