import re
import subprocess

from loopd.agents.setup.agents_md import AGENT_LINES
from tests.driving import ROOT, Loopd

README = (ROOT / "README.md").read_text()
COMMANDS, FIRST_BRIEF, FOR_AGENTS, EXCERPT = re.findall(r"```\w+\n(.*?)```", README, re.DOTALL)


def timeless(brief):
    return re.sub(r"\d{4}-\d\d-\d\d|\[\w{6}\]", "", brief)


def test_the_drop_gives_the_brief_that_is_shown(tmp_path):
    loopd = Loopd(tmp_path / ".loop")
    subprocess.run(["sh", "-c", COMMANDS[COMMANDS.index("cat >") :]], env=loopd.env, check=True)
    loopd("run", "--once")
    assert timeless(loopd.brief("shop")) == timeless(FIRST_BRIEF)


def test_the_excerpt_is_from_the_examples(loopd):
    loopd("ingest", *(ROOT / "inbox.example").glob("*.json*"))
    assert set(EXCERPT.splitlines()) <= set(loopd.brief("shop-api").splitlines())


def test_the_lines_for_agents_are_those_that_setup_writes():
    assert FOR_AGENTS == AGENT_LINES


def test_every_page_of_the_manual_is_linked():
    pages = {f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md")}
    assert set(re.findall(r"\]\((docs/.*?)\)", README)) == pages
