"""`audit`. All repositories and runs here are made up."""

import os
import shutil

import pytest

from loopd.engine.checkouts.state import load_checkouts
from loopd.home import Home
from tests.driving import ROOT, Loopd
from tests.learn.sessions import edited, failed, ran, read, sessions
from tests.making import dated
from tests.repositories import Repository

HISTORY = (
    read("docs/design.md", "File does not exist."),
    read("docs/shop/design.md"),
    edited("shop/NAME.py"),
    failed("pytest", "bash: pytest: command not found", 127),
    ran("uv run pytest", "12 passed in 0.4s"),
    failed("alembic upgrade head", "FAILED: Multiple head revisions are present"),
    ran("alembic merge heads"),
    ran("alembic upgrade head"),
)
SAID = {"who": "person", "kind": "follow_up", "text": "no, open the pull request as a draft"}
AGENTS_MD = """\
# Shop

- Run the tests with `pytest`.
- The design is in `docs/design.md`.
- Always open pull requests as drafts.
"""


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    loopd = Loopd(tmp_path_factory.mktemp("audit") / "home")
    loopd.ingest(*dated(sessions(*[HISTORY] * 4, messages=[SAID])))
    return loopd


class Shop(Repository):
    def __init__(self, loopd):
        super().__init__(loopd.home.parent / "shop")
        self.loopd = loopd
        self.commit({"docs/shop/design.md": "The design."})

    def audit(self, *arguments, **options):
        return self.loopd("audit", *arguments, cwd=self.path, **options).stdout

    def json(self):
        return self.loopd.json("audit", cwd=self.path)

    def places(self):
        return [(x["kind"], x["file"], x["line"]) for x in self.json()["findings"] if "file" in x]


@pytest.fixture
def shop(loopd, learned):
    shutil.copytree(learned.home, loopd.home, dirs_exist_ok=True)
    return Shop(loopd)


def test_one_of_each_finding_is_reported_as_the_manual_shows(shop):
    shop.commit({"AGENTS.md": AGENTS_MD})
    manual = (ROOT / "docs/share.md").read_text()

    assert AGENTS_MD in manual
    assert f"```text\n{shop.audit()}```" in manual
    findings = shop.json()["findings"]
    assert [(x["kind"], x.get("line"), x["sessions"]) for x in findings] == [
        *(("command", 3, 4), ("path", 4, 4), ("rule", 5, 4), ("missing", None, 4))
    ]
    for finding in findings:
        shop.loopd("show", finding["lesson"])
    assert shop.git("status", "--porcelain") == ""


def test_check_fails_until_the_command_and_the_path_are_mended(shop):
    right_command = AGENTS_MD.replace("`pytest`", "`uv run pytest`")
    shop.commit({"AGENTS.md": right_command})
    shop.audit("--check", code=1)
    shop.commit({"AGENTS.md": AGENTS_MD.replace("docs/", "docs/shop/")})
    shop.audit("--check", "--json", code=1)
    shop.commit({"AGENTS.md": right_command.replace("docs/", "docs/shop/")})

    assert "2 findings." in shop.audit("--check")


def test_page_gains_and_loses_a_finding_as_the_audit_does(shop):
    page = Home(shop.loopd.home).learnings
    (shop.path / "AGENTS.md").write_text(AGENTS_MD)
    (shop.path / "GEMINI.md").write_text(AGENTS_MD)
    shop.audit()
    assert "**Mend `AGENTS.md:4` and `GEMINI.md:4`.**" in page.read_text()
    (shop.path / "docs/design.md").write_text("The design.")
    shop.audit()
    assert "AGENTS.md:4" not in page.read_text()


def test_command_that_works_is_promoted_though_the_file_has_one_that_fails(shop):
    shop.commit({"AGENTS.md": AGENTS_MD})
    assert "+- Tests: `uv run pytest`." in shop.loopd("promote", cwd=shop.path).stdout


def test_what_promote_writes_is_neither_missing_nor_a_fault(shop):
    assert "has no instruction file" in shop.audit("--check")
    assert {x["kind"] for x in shop.json()["findings"]} == {"missing"}

    shop.loopd("promote", cwd=shop.path)

    assert shop.json()["findings"] == []


def test_dismissed_lesson_is_not_reported(shop):
    shop.commit({"AGENTS.md": AGENTS_MD})
    shop.loopd("lesson", "dismiss", *(x["lesson"] for x in shop.json()["findings"]))

    assert shop.json()["findings"] == []


def test_with_no_runs_it_says_so_and_makes_no_home(loopd):
    shop = Shop(loopd)
    shop.commit({"AGENTS.md": AGENTS_MD})
    assert "Read AGENTS.md. There are no runs of shop" in shop.audit("--check")

    shutil.rmtree(loopd.home)

    assert shop.json() == {
        "project": "shop",
        "files": ["AGENTS.md"],
        "runs": 0,
        "sessions": 0,
        "findings": [],
    }
    assert not loopd.home.exists()
    assert "not in a git repository" in loopd("audit", code=1).stderr


def test_imports_and_rules_folders_are_read_once_each_however_they_were_saved(shop):
    line = "See `docs/design.md`.\n"
    rules = (".claude/rules/a/b.md", ".cursor/rules/c.mdc", ".github/copilot-instructions.md")
    shop.commit({"GEMINI.md": "@./notes/more.md\n", "notes/more.md": f"@../GEMINI.md\r\r{line}"})
    shop.commit(dict.fromkeys(rules, f"---\nglobs: docs/design.md\n---\n{line}"))
    shop.commit({"docs/AGENTS.md": "See ./design.md.\n", "template/AGENTS.md": line})
    (shop.path / "AGENTS.md").write_bytes(f"\ufeff# Shop\n{line}".replace("\n", "\r\n").encode())
    (shop.path / "CLAUDE.md").symlink_to("AGENTS.md")

    assert {(file, line) for _, file, line in shop.places()} == {
        *(("AGENTS.md", 2), ("notes/more.md", 3), ("docs/AGENTS.md", 1)),
        *((name, 4) for name in rules),
    }


def test_it_runs_nothing_and_reads_nothing_outside(shop):
    outside = shop.path.parent / "outside"
    outside.mkdir()
    (outside / "rules.md").write_text(AGENTS_MD)
    text = f"@../outside/rules.md @{outside}/rules.md\n\nRun `pytest $(touch {outside}/ran)`.\n"
    shop.commit({"AGENTS.md": text, ".claude/rules/empty.md": ""})
    (shop.path / "CLAUDE.md").symlink_to(outside / "rules.md")
    (shop.path / ".clinerules").symlink_to(outside)
    os.mkfifo(shop.path / ".claude/rules/pipe.md")

    assert (shop.json()["files"], shop.places()) == (["AGENTS.md"], [])
    assert os.listdir(outside) == ["rules.md"]


def test_stored_findings_follow_the_files_and_the_runs(shop):
    def stored_after(*records):
        shop.loopd.ingest(*records)
        shop.loopd("run", "--once")
        return [x.kind for x in load_checkouts(Home(shop.loopd.home))["shop"].findings]

    elsewhere = {"task": "Something else", "project": "blog", "outcome": "success"}
    shop.commit({"AGENTS.md": AGENTS_MD})
    shop.audit()
    assert stored_after(elsewhere) == ["command", "path", "rule", "missing"]

    (shop.path / "docs/design.md").touch()
    assert "path" in stored_after(elsewhere | {"task": "More"}), "it was done again for nothing"

    (shop.path / "AGENTS.md").write_text(AGENTS_MD.replace("- Always open", "- We like"))
    assert stored_after(elsewhere | {"task": "Yet more"}) == ["command", "missing"]

    passed = sessions(
        [ran("pytest", "12 passed in 0.4s")], session="later", task="Test", outcome="success"
    )
    assert stored_after(*passed) == ["missing"]
