"""`loopd setup` on settings as people save them."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from loopd.agents.setup.agents_md import AGENT_LINES
from loopd.cli.main import cli
from loopd.errors import LoopdError

MINE = {
    "model": "é",
    "permissions": {"allow": ["Bash(ls)"]},
    "context": {"fileName": "AGENTS.md"},
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo //mine"}]}]},
}
PRETTY = json.dumps(MINE, indent=2, ensure_ascii=False)
JSON_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
JSON_TEXTS = [
    "",
    "{\n}\n",
    PRETTY,
    "\ufeff" + PRETTY.replace("\n", "\r\n") + "\r\n",
    json.dumps(MINE, indent="\t") + "\n",
    json.dumps(MINE, separators=(",", ":")),
    '{\n  "hooks": {},\n  "permissions": {"allow": []}\n}\n',
    '// Mine.\n{\n  /* a, "b" */\n  "model": "x" // why, }\n}\n',
    "{\n  // Nothing yet.\n}\n",
]
TOML_TEXTS = [
    "",
    "# Only a comment",
    'model = "x"  # why\n\n[tui]\nbell = true\n',
    '\ufeffmodel = "x"\r\n\r\n[sandbox_workspace_write]\r\nnetwork_access = true\r\n\r\n[tui]\r\n',
    '[sandbox_workspace_write]\nwritable_roots = [\n  "/a",  # why\n]\n',
    '[sandbox_workspace_write]\nwritable_roots = ["/a"]',
    "sandbox_workspace_write.network_access = true\n\n[tui]\nbell = true\n",
    "sandbox_workspace_write = { writable_roots = [] }\n",
]


@pytest.fixture
def user():
    return Path.home()


@pytest.fixture
def inbox(tmp_path):
    return tmp_path / "Ann's $loop" / "inbox"


@pytest.fixture
def setup(inbox):
    def setup(*arguments):
        words = ["--home", str(inbox.parent), "setup", *arguments]
        return CliRunner().invoke(cli, words, catch_exceptions=False).stdout

    return setup


@pytest.fixture
def agents_md(tmp_path, monkeypatch):
    (tmp_path / "Shop/.git/refs").mkdir(parents=True)
    (tmp_path / "Shop/src").mkdir()
    monkeypatch.chdir(tmp_path / "Shop/src")
    return tmp_path / "Shop/AGENTS.md"


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def tree(folder):
    return {
        path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def commands(path, event="SessionStart"):
    groups = json.loads(path.read_bytes())["hooks"][event]
    return [hook["command"] for group in groups for hook in group["hooks"]]


@pytest.mark.parametrize("agent", JSON_FILES)
def test_a_new_user_is_set_up_once_and_left_with_nothing(setup, user, inbox, agent):
    assert re.search(f"(?s)Would create.*hook {agent}", setup(agent, "--dry-run"))
    assert (tree(user), inbox.exists()) == ({}, False)

    assert "service install" in setup(agent)
    done = tree(user)
    (command,) = commands(user / JSON_FILES[agent])
    assert shlex.split(command)[-4:] == ["--home", str(inbox.parent), "hook", agent]
    assert subprocess.run(command, shell=True, input=b"{}").returncode == 0
    assert str(inbox) in (user / f".{agent}/skills/loopd/SKILL.md").read_text()
    assert json.loads(setup(agent, "--json"))["changes"] == []
    setup(agent, "--undo", "--dry-run")
    assert tree(user) == done

    shutil.rmtree(inbox.parent)
    setup(agent, "--undo")
    assert (tree(user), inbox.exists()) == ({}, False)
    assert setup(agent, "--undo") == "Nothing to undo.\n"


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [(agent, JSON_FILES[agent], text) for agent in ("claude", "gemini") for text in JSON_TEXTS]
    + [("codex", ".codex/config.toml", text) for text in TOML_TEXTS],
)
def test_settings_are_only_added_to_and_come_back_byte_for_byte(
    setup, user, inbox, agent, name, text
):
    path = save(user / name, text)
    path.chmod(0o640)
    before = tree(user)

    setup(agent)
    after = path.read_bytes().decode()
    rest = iter(after)
    assert all(character in rest for character in text)
    assert "\r" not in text or after.count("\n") == after.count("\r\n")
    assert str(inbox) in after
    if agent == "codex":
        sandbox = tomllib.loads(after.lstrip("\ufeff"))["sandbox_workspace_write"]
        assert sandbox["writable_roots"][-1] == str(inbox)

    setup(agent, "--undo")
    assert tree(user) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("hooks.json", '{"a": 1,}'),
        ("hooks.json", "[]"),
        ("hooks.json", '{"hooks": null}'),
        ("hooks.json", '{"hooks": {"Stop": {}}}'),
        ("hooks.json", '{"hooks": {}, "hooks": {}}'),
        ("config.toml", "model = "),
        ("config.toml", "sandbox_workspace_write = 1"),
    ],
)
def test_unfit_settings_give_the_lines_to_add_and_nothing_is_done(setup, user, inbox, name, text):
    save(user / ".codex" / name, text)
    before = tree(user)
    with pytest.raises(LoopdError, match=f"(?s){name}.*by hand.*(hook codex|writable_roots)"):
        setup("codex")
    assert (tree(user), inbox.exists()) == (before, False)


def test_read_only_settings_are_not_replaced(setup, user):
    save(user / JSON_FILES["claude"], PRETTY).chmod(0o444)
    with pytest.raises(LoopdError, match="read-only"):
        setup("claude")


def test_a_failed_write_takes_back_the_earlier_ones(setup, user):
    save(user / ".codex/config.toml", 'model = "x"\n')
    (user / ".codex/skills").symlink_to("hooks.json/skills")
    before = tree(user)
    with pytest.raises(LoopdError, match="nothing was done"):
        setup("codex")
    assert tree(user) == before


def test_a_link_stays_a_link(setup, user):
    real = save(user / "dotfiles/claude.json", PRETTY)
    (user / ".claude").mkdir()
    (user / JSON_FILES["claude"]).symlink_to(real)
    before = tree(user)
    setup("claude")
    assert len(commands(real)) == 2
    setup("claude", "--undo")
    assert tree(user) == before


@pytest.mark.parametrize(
    ("agent", "variable"),
    [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME"), ("gemini", "GEMINI_CLI_HOME")],
)
def test_the_clients_own_variable_says_where(setup, user, tmp_path, monkeypatch, agent, variable):
    monkeypatch.setenv(variable, str(tmp_path / "else/where"))
    setup(agent)
    assert list((tmp_path / "else/where").rglob("SKILL.md"))
    assert tree(user) == {}
    setup(agent, "--undo")
    assert not (tmp_path / "else").exists()


def test_a_moved_program_replaces_the_old_one(setup, user, monkeypatch):
    path = save(user / JSON_FILES["claude"], PRETTY)
    before = tree(user)
    setup("claude")
    monkeypatch.setattr(sys, "executable", "/new place/python")
    setup("claude")
    assert [shlex.split(command)[0] for command in commands(path)] == ["echo", sys.executable]
    assert sys.executable in (user / ".claude/skills/loopd/SKILL.md").read_text()
    setup("claude", "--undo")
    assert tree(user) == before


def test_what_the_user_had_before_is_neither_doubled_nor_removed(setup, user, inbox):
    hook = {"hooks": [{"type": "command", "command": "loopd hook claude"}]}
    mine = {"permissions": {"allow": [f"Edit(/{inbox}/**)"]}, "hooks": {"Stop": [hook]}}
    path = save(user / JSON_FILES["claude"], json.dumps(mine, indent=2))
    save(user / ".claude/skills/loopd/SKILL.md", "Mine.")
    before = tree(user)
    assert setup("claude").count("Left alone") == 2
    assert commands(path, "Stop") == ["loopd hook claude"]
    assert json.loads(path.read_text())["permissions"] == mine["permissions"]
    setup("claude", "--undo")
    assert tree(user) == before


def test_undo_keeps_later_edits(setup, user):
    setup("codex")
    hooks, config = user / ".codex/hooks.json", user / ".codex/config.toml"
    edited = json.loads(hooks.read_text())
    edited["hooks"]["Stop"][0]["hooks"].append({"command": "mine"})
    edited["hooks"]["SessionStart"][0]["hooks"][0]["timeout"] = 30
    hooks.write_text(json.dumps(edited, indent=4, sort_keys=True))
    config.write_text(config.read_text() + "\n# Why.\n[tui]\nbell = true\n")
    skill = save(user / ".codex/skills/loopd/SKILL.md", "Mine now.")
    assert json.loads(setup("codex", "--json"))["changes"] == []

    setup("codex", "--undo")

    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}}
    assert config.read_text().endswith("# Why.\n[tui]\nbell = true\n")
    assert "writable_roots" not in config.read_text()
    assert skill.read_text() == "Mine now."


def test_the_users_other_settings_are_not_printed(setup, user):
    save(user / JSON_FILES["claude"], '{\n  "env": {"TOKEN": "hunter2"}\n}')
    save(user / JSON_FILES["gemini"], '{"token": "hunter2"}')
    assert "hunter2" not in setup("claude", "--dry-run") + setup("gemini", "--json") + setup(
        "claude"
    )
    assert "hunter2" not in setup("claude", "--undo", "--dry-run")


@pytest.mark.parametrize("text", [None, "", "# Rules", "# Rules\n", "\ufeff# A\r\n\r\nB\r\n\r\n"])
def test_agents_md_gains_one_block_and_loses_it(setup, agents_md, inbox, text):
    if text is not None:
        save(agents_md, text)
    before = tree(agents_md.parent)
    setup("agents-md")
    assert f"{inbox.parent}/briefs/shop.md" in agents_md.read_text()
    assert "nothing to change" in setup("agents-md")
    setup("agents-md", "--undo")
    assert tree(agents_md.parent) == before


def test_the_block_is_refreshed_where_it_stands(agents_md):
    save(agents_md, "A\n\n<!-- loopd:begin -->\nold\n<!-- loopd:end -->\n\nB\n")
    CliRunner().invoke(cli, ["setup", "agents-md"], catch_exceptions=False)
    lines = AGENT_LINES.replace("<project>", "shop")
    assert agents_md.read_text().endswith(f"{lines}<!-- loopd:end -->\n\nB\n")


def test_half_a_block_is_left_for_the_user(setup, agents_md):
    save(agents_md, "<!-- loopd:begin -->\nMy own rules.\n")
    with pytest.raises(LoopdError, match="Cannot tell where"):
        setup("agents-md")


def test_the_skills_note_reaches_the_brief(setup, user, loopd):
    setup("claude")
    skill = (user / ".claude/skills/loopd/SKILL.md").read_text()
    loopd.ingest(json.loads(skill.split("```json")[1].split("```")[0]))
    assert "make schema" in loopd("brief", "project").stdout
