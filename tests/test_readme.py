"""The README's commands work and give what it shows, and the manual's links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
import tarfile
from pathlib import Path

from loopd.agents.setup.agents_md import AGENT_LINES
from tests.agents.test_import import NO_PSYCOPG, Log
from tests.driving import ROOT, SHARED, Loopd, needs_shared

README = (ROOT / "README.md").read_text()
MANUAL = list((ROOT / "docs").rglob("*.md"))
PAGES = [*ROOT.glob("*.md"), *MANUAL]


def blocks(language, page=README):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def timeless(brief):
    return re.sub(r"\d{4}-\d\d-\d\d|\[\w{6}\]", "", brief)


def test_the_commands_work_in_order(tmp_path):
    loopd = Loopd(tmp_path / ".loop")
    env = {"HOME": str(tmp_path), "PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    for name in ("feed", "tags"):
        log = Log(tmp_path / f".claude/projects/blog/{name}.jsonl", tmp_path / "blog", name)
        test = f"pytest tests/test_{name}.py"
        log.prompt(f"Mend the {name} page").bash(test, NO_PSYCOPG, 1).bash(f"uv run {test}")

    def shell(script):
        return subprocess.check_output(["bash", "-ec", script], env=env, cwd=tmp_path, text=True)

    drop, connect, daily = blocks("sh")
    try:
        # The tests already run an installed loopd.
        shell(drop.replace("pipx install .", ""))
        loopd.wait_until(lambda: loopd.brief("shop"), "the brief")
        assert timeless(loopd.brief("shop")) == timeless(blocks("markdown")[0])
        assert "`uv run pytest …`; worked in 2 of 2" in shell(connect)
        assert "hook claude" in (tmp_path / ".claude/settings.json").read_text()
        assert "alembic merge heads" in shell(daily)
        assert "Use pnpm here" in loopd.brief("shop")
    finally:
        loopd("stop")


@needs_shared
def test_the_real_examples_are_what_real_logs_give(loopd, tmp_path):
    with tarfile.open(SHARED / "logs" / "git-sync.tar.xz") as logs:
        logs.extractall(tmp_path / "logs", filter="data")
    (loopd.home / "config.toml").write_text('[projects]\n"/" = "git-sync"\n')
    printed = loopd("import", tmp_path / "logs").stdout
    (shown,) = blocks("text", (ROOT / "docs/start.md").read_text())
    assert set(shown.splitlines()) - {"..."} <= set(printed.splitlines())
    assert set(blocks("markdown")[1].splitlines()) <= set(loopd.brief("git-sync").splitlines())


def test_the_manuals_examples_are_from_the_example_runs(loopd):
    loopd("ingest", *sorted((ROOT / "inbox.example").glob("*.json*")))
    brief, evidence = blocks("console", (ROOT / "docs/start.md").read_text())
    (answer,) = blocks("console", (ROOT / "docs/lessons.md").read_text())
    for example in (brief, evidence, answer):
        command, *lines = example.splitlines()
        printed = loopd(*shlex.split(command)[2:]).stdout
        assert set(lines) - {"..."} <= set(printed.splitlines())


def test_the_lines_for_agents_are_those_that_setup_writes():
    assert blocks("text", (ROOT / "docs/connect-by-file.md").read_text()) == [AGENT_LINES]


def test_every_page_of_the_manual_is_linked():
    pages = {str(path.relative_to(ROOT)) for path in MANUAL}
    assert set(re.findall(r"\]\((docs/[^#)]*)", README)) == pages


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for link in re.findall(r"\]\((?!https:)(\S+?)\)", prose):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []
