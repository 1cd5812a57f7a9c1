"""`loopd setup codex` beside permission profiles, and hooks that the user has trusted."""

import json
import tomllib

import pytest

MINE = {"type": "command", "command": "notify-me"}
PROFILE = 'default_permissions = "mine"\n'


@pytest.fixture
def config(loopd):
    (loopd.home.parent / ".codex").mkdir()
    return loopd.home.parent / ".codex/config.toml"


def warnings_of(loopd, *flags):
    return loopd.json("setup", "codex", *flags)["warnings"]


@pytest.mark.parametrize(
    "text",
    [
        '[permissions.mine]\nextends = ":workspace"\n',
        '[permissions.mine]\nextends = ":workspace"\n\n# Why.\n[tui]\nbell = true\n',
        '[permissions.mine.filesystem]\n"/a" = "read"  # why\n\n[tui]\nbell = true\n',
        "[permissions.mine.network]\nenabled = true\n[tui]\n[permissions.other]\n",
        'permissions.mine.extends = ":workspace"\n\n[tui]\nbell = true\n',
        'permissions.mine.extends = ":workspace"\nmodel = "x"\n',
        '[permissions]\nmine = { extends = ":workspace" }\n',
        '[permissions.mine]\nfilesystem = { "/a" = "read" }\n',
    ],
)
def test_the_users_own_profile_gains_the_inbox_and_loses_it(loopd, config, text):
    config.write_text(PROFILE + text)
    assert warnings_of(loopd) == []
    settings = tomllib.loads(config.read_text())
    assert settings["permissions"]["mine"]["filesystem"][str(loopd.inbox)] == "write"
    assert settings.keys() >= tomllib.loads(text).keys()
    assert loopd.json("setup", "codex")["changes"] == []
    loopd("setup", "codex", "--undo")
    assert config.read_text() == PROFILE + text


@pytest.mark.parametrize("name", ["config.toml", "work.config.toml"])
@pytest.mark.parametrize(
    "text",
    [
        'default_permissions = ":workspace"\n',
        'default_permissions = ":read-only"\nsandbox_mode = "workspace-write"\n',
        'default_permissions = "defined-elsewhere"\n',
        'sandbox_mode = "read-only"\n',
        PROFILE + '[permissions.mine.filesystem]\n"~/home/inbox" = "deny"\n',
    ],
)
def test_an_inbox_that_stays_read_only_is_said_to(loopd, config, name, text):
    path = config.with_name(name)
    path.write_text(text)
    for flags in ["--dry-run"], [], []:
        assert f"Codex cannot write to {loopd.inbox}" in loopd("setup", "codex", *flags).stdout
    assert '"write"' not in path.read_text()
    assert warnings_of(loopd, "--undo") == []
    assert path.read_text() == text


def test_full_access_needs_no_warning(loopd, config):
    config.write_text('default_permissions = ":danger-full-access"\n')
    assert warnings_of(loopd) == []


def set_up_then_add(loopd, config, *groups):
    loopd("setup", "codex")
    path = config.with_name("hooks.json")
    settings = json.loads(path.read_text())
    settings["hooks"]["SessionStart"] += [{"hooks": group} for group in groups]
    path.write_text(json.dumps(settings))
    return f"{path}:session_start"


def append(config, text):
    config.write_text(config.read_text() + text)


def records(config):
    return tomllib.loads(config.read_text()).get("hooks", {}).get("state", {})


@pytest.mark.parametrize(
    "form",
    [
        '\n[hooks.state."{}"]\ntrusted_hash = "{}"\n# Why.\n',
        "'{}' = {{ trusted_hash = '{}' }}\n# Why.\n",
    ],
)
@pytest.mark.parametrize("again", [["--undo"], ["--home", "elsewhere"]])
def test_trust_follows_each_hook_and_no_hook_inherits_any(loopd, config, form, again):
    untrusted = {"type": "command", "command": "never-trusted"}
    event = set_up_then_add(loopd, config, [untrusted], [MINE, MINE])
    other = "/project/.codex/hooks.json:session_start:1:0"
    given = {f"{event}:0:0": "loopd", f"{event}:2:0": "a", f"{event}:2:1": "b", other: "c"}
    append(config, "\n[hooks.state]\n" + "".join(form.format(*pair) for pair in given.items()))

    (warning,) = warnings_of(loopd, *again)

    assert "`never-trusted`" in warning
    hashes = {key: record["trusted_hash"] for key, record in records(config).items()}
    assert hashes == {f"{event}:1:0": "a", f"{event}:1:1": "b", other: "c"}
    assert config.read_text().count("# Why.") == 4


def test_undo_takes_away_the_trust_of_loopds_own_hooks(loopd, config):
    config.write_text('model = "x"\n')
    event = set_up_then_add(loopd, config)
    append(config, f'\n[hooks.state]\n\n[hooks.state."{event}:0:0"]\ntrusted_hash = "a"\n')
    loopd("setup", "codex", "--undo")
    assert config.read_text() == 'model = "x"\n'


def test_trust_that_cannot_be_moved_is_warned_of(loopd, config):
    config.write_text(f'sandbox_workspace_write.writable_roots = ["{loopd.inbox}"]\n')
    event = set_up_then_add(loopd, config, [MINE])
    append(config, f'[hooks.state."{event}:1:0"]\ntrusted_hash = "a"\n')
    config.chmod(0o444)
    assert "SessionStart hook `notify-me`" in loopd("setup", "codex", "--undo").stdout
    assert list(records(config)) == [f"{event}:1:0"]
