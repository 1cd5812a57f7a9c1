import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from loopd.cli.main import cli
from loopd.daemon import service
from loopd.errors import LoopdError

SHIPPED_UNIT = Path(__file__).parents[2] / "systemd" / "loopd.service"
SYSTEMD_ANALYZE = shutil.which("systemd-analyze")
PROGRAM = ["/opt/loopd/bin/loopd"]
HOME = Path("/srv/loop")
ODD_NAMES = ["a b", "100%h", "$USER", "${USER}", "it's", 'say "hi"', "a\\nb\\", "a ; #b", "é{0}"]

needs_systemd = pytest.mark.skipif(SYSTEMD_ANALYZE is None, reason="no systemd-analyze")


@pytest.fixture(autouse=True)
def scratch_user(tmp_path, monkeypatch, set_point):
    """Neither the real user's units nor the real systemctl is within reach."""
    for variable in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "PATH"):
        folder = tmp_path / variable.lower()
        folder.mkdir(mode=0o700)
        monkeypatch.setenv(variable, str(folder))
    set_point("mac", False)
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)


@pytest.fixture
def unit(tmp_path):
    return tmp_path / "xdg_config_home/systemd/user/loopd.service"


@pytest.fixture
def systemctl(tmp_path):
    return FakeSystemctl(tmp_path / "path")


class FakeSystemctl:
    def __init__(self, folder):
        self.script = folder / "systemctl"
        self.log = folder / "calls"
        self.refuse("nothing", "")

    def refuse(self, verb, message):
        write_script(
            self.script,
            f'echo "$*" >> {shlex.quote(str(self.log))}\n'
            f'case "$2" in {verb}) echo {shlex.quote(message)} >&2; exit 1;; esac',
        )

    def take_calls(self):
        calls = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return calls


def write_script(path, body=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def verify(text, folder, **environment):
    (folder / "loopd.service").write_text(text, encoding="utf-8")
    return subprocess.run(
        [SYSTEMD_ANALYZE, "--user", "verify", "--recursive-errors=no", folder / "loopd.service"],
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
    )


def command_as_systemd_reads_it(text, folder):
    dump = verify(text, folder, SYSTEMD_LOG_LEVEL="debug").stdout
    line = dump.split("ExecStart:")[1].split("Command Line: ")[1].splitlines()[0]
    # The dump is quoted for a shell, and comes before variables are expanded.
    words = subprocess.check_output(["/bin/sh", "-c", f"printf '%s\\n' {line}"], encoding="utf-8")
    assert "$" not in words.replace("$$", ""), "systemd would expand a variable"
    return words.replace("$$", "$").splitlines()


def test_shipped_unit_is_the_rendered_one():
    assert SHIPPED_UNIT.read_text() == service.render_example_unit()


@needs_systemd
def test_systemd_accepts_the_shipped_unit(tmp_path):
    write_script(Path.home() / ".local/bin/loopd")
    result = verify(SHIPPED_UNIT.read_text(), tmp_path)
    assert result.returncode == 0, result.stderr
    assert "loopd.service" not in result.stderr


@needs_systemd
def test_verification_would_catch_a_misspelt_key(tmp_path):
    write_script(Path.home() / ".local/bin/loopd")
    result = verify(SHIPPED_UNIT.read_text().replace("WatchdogSec", "WatchdogSecs"), tmp_path)
    assert result.returncode != 0
    assert "WatchdogSecs" in result.stderr


@needs_systemd
@pytest.mark.parametrize("name", ODD_NAMES)
def test_odd_paths_reach_the_daemon_unchanged(tmp_path, name):
    program = write_script(tmp_path / name / "loopd", 'printf "%s\\n" "$0" "$@"')
    home = tmp_path / "homes" / name
    text = service.render_unit([str(program)], home)

    result = verify(text, tmp_path)
    assert result.returncode == 0, result.stderr
    seen = subprocess.check_output(command_as_systemd_reads_it(text, tmp_path), encoding="utf-8")
    assert seen.splitlines() == [str(program), "--home", str(home), "run"]


@pytest.mark.parametrize("path", ["/a\nb", "/a\rb", os.fsdecode(b"/a\xffb")], ids=ascii)
def test_path_unfit_for_a_unit_is_refused_before_any_change(systemctl, unit, path):
    for program, home in ([path], HOME), (PROGRAM, Path(path)):
        with pytest.raises(LoopdError, match="cannot go in a systemd unit"):
            service.install(program, home)
    assert not unit.exists()
    assert systemctl.take_calls() == []


def test_program_is_the_script_that_was_run_with_its_link_kept(tmp_path, monkeypatch):
    (tmp_path / "loop").symlink_to(write_script(tmp_path / "venv/bin/loop"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["./loop"])
    assert service.current_program() == [str(tmp_path / "loop")]


def test_program_is_the_interpreter_when_run_as_a_module(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["/site-packages/loopd/__main__.py"])
    assert service.current_program() == [sys.executable, "-P", "-m", "loopd"]


@pytest.mark.parametrize("value", [None, "", "relative"])
def test_unit_goes_under_dot_config_by_default(tmp_path, monkeypatch, value):
    monkeypatch.delenv("XDG_CONFIG_HOME")
    if value is not None:
        monkeypatch.setenv("XDG_CONFIG_HOME", value)
    assert service.unit_path() == tmp_path / "home/.config/systemd/user/loopd.service"


def test_install_writes_enables_and_starts(systemctl, unit):
    assert service.install(PROGRAM, HOME) == unit
    assert "ExecStart=/opt/loopd/bin/loopd --home /srv/loop run\n" in unit.read_text()
    assert systemctl.take_calls() == [
        "--user daemon-reload",
        "--user enable loopd.service",
        "--user restart loopd.service",
    ]


def test_install_replaces_a_linked_unit_and_spares_its_target(systemctl, unit, tmp_path):
    target = tmp_path / "dotfiles.service"
    target.write_text("mine")
    unit.parent.mkdir(parents=True)
    unit.symlink_to(target)
    service.install(PROGRAM, HOME)
    assert target.read_text() == "mine"
    assert unit.read_text() == service.render_unit(PROGRAM, HOME)


def test_install_without_systemctl_writes_nothing_and_offers_other_ways(unit):
    with pytest.raises(LoopdError, match=r"`loopd start`.*`loopd run --once` from cron"):
        service.install(PROGRAM, HOME)
    assert not unit.parent.exists()


@pytest.mark.parametrize(
    ("verb", "cure"),
    [("daemon-reload", "`loopd start`"), ("enable", "XDG_CONFIG_HOME"), ("restart", "journalctl")],
)
def test_failed_install_keeps_the_unit_and_says_where_and_why(systemctl, unit, verb, cure):
    systemctl.refuse(verb, "Failed for\na reason.")
    with pytest.raises(LoopdError) as raised:
        service.install(PROGRAM, HOME)
    assert unit.exists()
    assert str(unit) in raised.value.cause
    assert "(Failed for a reason)" in raised.value.cause
    assert cure in raised.value.cure
    assert verb in systemctl.take_calls()[-1]


def test_install_names_a_folder_that_it_cannot_write(systemctl, unit):
    unit.parent.parent.write_text("a file in the way")
    with pytest.raises(LoopdError, match="Cannot write"):
        service.install(PROGRAM, HOME)


def test_uninstall_stops_disables_and_removes(systemctl, unit):
    service.install(PROGRAM, HOME)
    systemctl.take_calls()
    assert service.uninstall() == service.Removal(unit, stopped=True)
    assert not unit.exists()
    assert systemctl.take_calls()[-2:] == [
        "--user disable --now loopd.service",
        "--user daemon-reload",
    ]


def test_uninstall_keeps_a_unit_that_systemd_would_not_stop(systemctl, unit):
    service.install(PROGRAM, HOME)
    systemctl.refuse("disable", "Access denied")
    with pytest.raises(LoopdError, match="Access denied"):
        service.uninstall()
    assert unit.exists()


def test_uninstall_without_a_manager_removes_the_files_and_warns(systemctl, unit):
    service.install(PROGRAM, HOME)
    link = unit.parent / "default.target.wants" / unit.name
    link.parent.mkdir()
    link.symlink_to(unit)
    systemctl.refuse("*", "Failed to connect to bus")
    result = CliRunner().invoke(cli, ["service", "uninstall"])
    assert result.exit_code == 0
    assert "`loopd stop`" in result.stderr
    assert not unit.exists()
    assert not link.is_symlink()


def test_commands_report_on_stderr(systemctl, unit, tmp_path):
    def run(command):
        result = CliRunner().invoke(cli, ["--home", f"{tmp_path}/my loop", "service", command])
        assert (result.exit_code, result.stdout) == (0, "")
        return result.stderr

    assert "loginctl enable-linger" in run("install")
    assert f'--home "{tmp_path}/my loop" run' in unit.read_text()
    assert f"removed {unit}" in run("uninstall")
    assert "Nothing to remove" in run("uninstall")


def install_with(**variables):
    result = CliRunner(env=variables).invoke(cli, ["service", "install"])
    assert result.exit_code == 0, result.output
    return result.stderr


@needs_systemd
@pytest.mark.parametrize("name", ODD_NAMES)
def test_the_installers_variables_reach_the_daemon_unchanged(systemctl, unit, tmp_path, name):
    given = {
        "PATH": f"{os.environ['PATH']}:/opt/{name}/bin",
        "CLAUDE_CONFIG_DIR": f"/srv/{name}",
        "CODEX_HOME": "/srv/codex",
        "GEMINI_CLI_HOME": "/srv/gemini",
        "NODE_EXTRA_CA_CERTS": "/srv/ca.pem",
        "https_proxy": "http://proxy.example:3128",
    }
    install_with(**given)
    dump = verify(unit.read_text(), tmp_path, SYSTEMD_LOG_LEVEL="debug").stdout
    seen = dict(re.findall(r"^\s*Environment: (\w+)=(.*)$", dump, re.MULTILINE))
    assert given.items() <= seen.items()
    assert f"EnvironmentFile: -{service.secrets_path()}\n" in dump


def test_a_scheduled_import_looks_where_the_installers_agents_keep_their_logs(systemctl, unit):
    agents = Path(service.__file__).parent.parent / "agents"
    sources = "".join(path.read_text() for path in agents.rglob("*.py"))
    names = set(re.findall(r'"([A-Z]+_[A-Z_]*(?:HOME|DIR|DB))"', sources)) - {"LOOP_HOME"}
    assert "CODEX_HOME" in names
    # XDG_CONFIG_HOME is among them, and says where the unit goes.
    install_with(**dict.fromkeys(names, os.environ["XDG_CONFIG_HOME"]))
    assert names <= set(re.findall(r'^Environment="(\w+)=', unit.read_text(), re.M))


def test_paths_do_not_depend_on_the_installers_folder(systemctl, unit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = os.environ["PATH"]
    install_with(PATH=f".:{path}::node_modules/.bin", CODEX_HOME="codex")
    assert f'Environment="PATH={path}"\n' in unit.read_text()
    assert f'Environment="CODEX_HOME={tmp_path}/codex"\n' in unit.read_text()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ANTHROPIC_API_KEY", "hunter2"),
        ("CLAUDE_CODE_OAUTH_TOKEN", "hunter2"),
        ("PGPASSWORD", "hunter2"),
        ("HTTPS_PROXY", "http://ann:" + "hunter2@proxy.example"),
        ("all_proxy", "ann:hunter2@proxy.example:1080"),
        ("OPENAI_BASE_URL", "https://gateway.example/v1?key=hunter2"),
        ("ANTHROPIC_BASE_URL", f"https://gateway.example/{'hunter2' * 4}/v1"),
        ("CODEX_HOME", "/a\nExecStartPre=hunter2"),
    ],
)
def test_a_secret_is_named_and_left_out(systemctl, unit, name, value):
    said = install_with(**{name: value}, UNRELATED="hunter2")
    assert "hunter2" not in said + unit.read_text()
    assert re.search(f"Left out.*{name}.*{service.secrets_path()}", said)


def test_only_an_older_loopds_unit_for_this_home_is_a_problem(systemctl, unit):
    home = Path("/srv/my $loop")
    assert service.unit_problems(home) == []
    service.install(PROGRAM, home)
    assert service.unit_problems(home) == []
    unit.write_text(re.sub("# Unit version.*\n", "", unit.read_text()))
    assert "`loopd service install`" in service.unit_problems(home)[0]
    assert service.unit_problems(HOME) == []
    unit.write_text(unit.read_text().partition("\n\n")[2])
    assert service.unit_problems(home) == []
