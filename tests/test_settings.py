import re
import tomllib

import msgspec
import pytest

from loopd.engine.core import aliases_of
from loopd.errors import LoopdError
from loopd.settings import Settings, Study, load_settings
from tests.driving import ROOT

DEFAULTS = msgspec.to_builtins(Settings())
TYPED = 'host = "büro"\nscan_seconds = 0.5\nlog_level = "debug"\n[aliases]\ngolang = "go"\n'
MEANT = Settings(host="büro", scan_seconds=0.5, log_level="debug", aliases={"golang": "go"})


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "config.toml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "config.toml")

    return load


def test_the_example_shows_every_key_with_its_default():
    assert tomllib.loads((ROOT / "config.example.toml").read_text()) == DEFAULTS


def test_the_manual_shows_every_key_with_its_default():
    manual = (ROOT / "docs/reference/configuration.md").read_text()
    rows = re.findall(r"^\| `([\w.]+)` \| `(.+?)` \|", manual, re.MULTILINE)
    assert tomllib.loads("\n".join(map(" = ".join, rows))) == DEFAULTS


def test_no_file_means_the_defaults(tmp_path):
    assert load_settings(tmp_path / "config.toml") == Settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_reads_the_same_however_it_is_saved(load, encoding):
    assert load(TYPED.replace("\n", "\r\n"), encoding) == MEANT


def test_it_reads_the_same_however_it_is_typed(load):
    typed = 'HOST = " büro "\nscanSeconds = "0.5"\nlog-level = "DEBUG"\n[Aliases]\ngolang = "go"'
    assert load(typed) == MEANT


def test_the_study_table_is_read_as_loosely_as_the_rest(load):
    typed = '[Study]\nAgent = " Claude"\ntoken-budget = "9"\nrepositories = "~/Shop"'
    assert load(typed).study == Study(agent="claude", token_budget=9, repositories=["~/Shop"])


def test_an_alias_with_a_dot_needs_no_quotes(load):
    assert load('[aliases]\nnode.js = "node"').aliases == {"node.js": "node"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("brief_chars = 900", "unknown key, 'brief_chars'. Write `brief_characters`"),
        ("zzz = 1", "Use one of: brief_characters, "),
        ("max_tags = 1\nmax-tags = 2", "sets `max_tags` twice"),
        ("max_tags = 0", "`max_tags`.*>= 1"),
        ("max_tags = true", "`max_tags`.*got `bool`"),
        ("log_mib = inf", "`log_mib`"),
        (f"recent_runs = {2**64}", "`recent_runs`"),
        ('log_level = "loud"', "`log_level`.*debug, info, warning, error"),
        ("\nhost = “ci”", "not valid TOML.*line 2"),
        ('[aliases]\nlog-level = "debug"', "Move it above"),
        ('[aliases]\ngo = ["golang"]', "'go'.*one name"),
        ("[study]\ntime_limit = 5", r"under \[study\], 'time_limit'. Write `time_limit_seconds`"),
        ("[study]\nmax_tags = 5", "Move it above"),
        ('agent = "claude"', "Move it under"),
        ('[study]\nagent = "claude -p"', "`agent`.*claude, codex, gemini, or a command"),
        ("[study]\ntime_limit_seconds = 0", "`time_limit_seconds`"),
        ("study = true", "`study`"),
        ('[aliases]\ngo = ""', "'go'.*one name"),
    ],
)
def test_a_fault_is_named_with_its_file(load, text, said):
    with pytest.raises(LoopdError, match=f"config.toml.*{said}"):
        load(text)


def test_another_encoding_is_named_rather_than_guessed(load):
    with pytest.raises(LoopdError, match="not UTF-8 at line 1"):
        load(TYPED, "cp1252")


def test_aliases_are_spelt_as_tags_are_and_followed_to_their_end():
    aliases = {"GoLang": "go-lang", "go-lang": " Go ", "Go": "go"}
    assert aliases_of(Settings(aliases=aliases)) == {"golang": "go", "go-lang": "go"}


def test_a_circle_of_aliases_is_refused():
    with pytest.raises(LoopdError, match="circle"):
        aliases_of(Settings(aliases={"a": "b", "b": "a"}))
