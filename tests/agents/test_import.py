"""`loopd import` on made-up Claude Code logs, through the real program."""

import json
import shutil
import subprocess
from datetime import timedelta
from hashlib import sha256

import pytest

from loopd.agents.packing import UNPACKERS
from loopd.agents.prompts import follows_on
from tests.driving import SHARED, needs_shared
from tests.inbox.watching import prepare, stored
from tests.making import START

NO_PSYCOPG = "ModuleNotFoundError: No module named 'psycopg'"


class Log:
    def __init__(self, path, folder, session="s1", seconds=0):
        self.path, self.folder, self.session, self.count = path, folder, session, seconds
        path.parent.mkdir(parents=True, exist_ok=True)
        self.more = {}

    def write(self, kind, content, **more):
        self.count += 1
        line = {
            "type": kind,
            "uuid": f"{self.path.stem}-{self.count}",
            "sessionId": self.session,
            "cwd": str(self.folder),
            "timestamp": (START + timedelta(seconds=self.count)).isoformat(),
            "message": {"role": kind, "model": "m", "content": content},
        }
        with self.path.open("a") as file:
            print(json.dumps(line | self.more | more), file=file)
        return self

    def prompt(self, text):
        return self.write("user", text)

    def tool(self, name, arguments, output="", failed=False):
        call = f"call-{self.path.stem}-{self.count}"
        self.write(
            "assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}]
        )
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.write("user", [result])

    def bash(self, command, output="", code=0):
        text = f"Exit code {code}\n{output}" if code else output
        return self.tool("Bash", {"command": command}, text, bool(code))

    def edit(self, path, content="x"):
        return self.tool("Write", {"file_path": str(self.folder / path), "content": content})


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "Shop").mkdir()
    git(tmp_path / "Shop", "init")
    return tmp_path / "Shop"


@pytest.fixture
def log(tmp_path, shop):
    return Log(tmp_path / ".claude/projects/shop/s1.jsonl", shop)


def runs(loopd):
    return loopd.json("runs", "--last", 0)[::-1]


def test_the_first_day_begins_with_a_proven_cure(loopd, log):
    for number, name in enumerate(("auth", "cart", "mail")):
        log = Log(log.path.with_name(f"{name}.jsonl"), log.folder, name, number * 100)
        log.prompt(f"Repair the {name} module").edit(f"src/{name}/core.py")
        log.bash(f"cd {log.folder} && pytest {log.folder}/tests/{name}", NO_PSYCOPG, 1)
        log.prompt("yes, go on").bash(f"uv run pytest tests/{name}", "3 passed")
    printed = loopd("import").stdout
    assert "3 stored" in printed and "uv run pytest" in printed
    assert "`loopd brief shop`" in printed
    assert "`loopd setup`" in loopd("import").stdout
    assert "`loopd import`" not in loopd("setup", "claude").stdout
    assert "setup" not in loopd("import").stdout

    first = loopd.json("show", runs(loopd)[0]["key"])
    assert (first["task"], first["project"]) == ("Repair the auth module", "shop")
    assert (first["tags"], first["files_touched"]) == (
        ["shop", "python", "auth"],
        ["src/auth/core.py"],
    )
    assert first["actions"][1]["input"] == "pytest tests/auth"
    assert (first["outcome"], first["metadata"]["outcome_inferred"]) == ("success", True)
    assert "inferred" in loopd.brief("shop")


def test_set_up_leads_to_import_and_an_import_of_nothing_says_where_it_looked(loopd, tmp_path):
    assert f"{tmp_path}/.codex/sessions" in loopd("import").stdout
    codex_log(tmp_path / ".codex/sessions/first.jsonl", tmp_path)
    assert "`loopd import`" in loopd("setup", "codex").stdout


def test_a_second_import_adds_only_what_is_new_and_a_grown_log_updates_its_run(loopd, log):
    log.prompt("Repair the cart").bash("pytest", "1 failed", 1)
    loopd("import")
    archived = set((loopd.home / "archive").rglob("*.jsonl"))
    assert "nothing new" in loopd("import").stdout
    for cursor in (loopd.home / "state").glob("logs*"):
        cursor.unlink()
    assert loopd.json("import")["logs"]["already_stored"] == 1
    assert set((loopd.home / "archive").rglob("*.jsonl")) == archived

    log.edit("cart.py").bash("pytest", "1 passed").prompt("Now write the manual")
    counts = loopd.json("import")["logs"]
    assert (counts["stored"], counts["updated"]) == (1, 1)
    assert [run["outcome"] for run in runs(loopd)] == ["success", "unknown"]


def test_an_outcome_needs_evidence(loopd, log):
    log.prompt("Edit after the tests").bash("pytest", "1 passed").edit("a.py")
    log.prompt("Fail behind a pipe").bash(
        "go test ./... | tail", "--- FAIL: TestA\nFAIL\tshop 0.1s"
    )
    log.prompt("Say nothing behind a pipe").bash("pytest | grep nothing || true")
    log.prompt("Write docs after the tests").bash("npm test", "5 passing").edit("README.md")
    log.prompt("Get refused").bash("pytest", "1 passed")
    log.tool("Bash", {"command": "make deploy"}, "The user doesn't want to proceed.", failed=True)
    loopd("import", log.path)
    found = runs(loopd)
    assert [run["outcome"] for run in found] == [
        "unknown",
        "failure",
        "unknown",
        "success",
        "unknown",
    ]
    assert len(loopd.json("show", found[-1]["key"])["actions"]) == 1


def test_worktrees_and_subfolders_are_one_project_and_the_config_tells_namesakes_apart(loopd, shop):
    root = shop.parent
    git(shop, "commit", "--allow-empty", "-m", "first")
    git(shop, "worktree", "add", root / "feature")
    (root / "other/Shop").mkdir(parents=True)
    (loopd.home / "config.toml").write_text('[projects]\n"~/other/Shop" = "old-shop"')
    folders = (root / "feature", shop / "api", shop / ".claude/worktrees/gone", root / "other/Shop")
    for n, folder in enumerate(folders):
        Log(root / f"logs/{n}.jsonl", folder, f"s{n}", 10 * n).prompt(f"Write part{n}").edit("a.py")
    loopd("import", root / "logs")
    assert [(run["project"], *run["files_touched"]) for run in runs(loopd)] == [
        ("shop", "a.py"),
        ("shop", "api/a.py"),
        ("shop", "a.py"),
        ("old-shop", "a.py"),
    ]
    loopd("note", "Mind the gap.", cwd=root / "other/Shop")
    assert "Mind the gap." in loopd.brief("old-shop") and "gap" not in loopd.brief("shop")


@pytest.mark.parametrize("log_first", [True, False])
def test_a_task_counts_once_when_the_agent_drops_its_own_record(loopd, log, log_first):
    own = {"task": "cart repair", "outcome": "partial", "notes": "Totals are in zorkmids."}
    log.prompt("Repair the cart").bash("pytest", "1 passed")
    log.edit(loopd.inbox / "run.json", json.dumps(own))
    steps = [lambda: loopd("import"), lambda: loopd.ingest(own)]
    for step in steps if log_first else steps[::-1]:
        step()
    for _ in range(2):
        [run] = runs(loopd)
        assert (run["task"], run["outcome"], run["notes"]) == (
            "Repair the cart",
            "partial",
            [own["notes"]],
        )
        loopd("rebuild")
    loopd("forget", run["key"])
    loopd("rebuild")
    assert runs(loopd) == []


def test_a_record_that_the_log_does_not_show_stands_for_its_task(loopd, log):
    log.prompt("Repair the cart").bash("./report.sh > ~/.loop/inbox/run.json")
    log.prompt("Leave advice").edit(loopd.inbox / "n.json", '{"loopd": "note", "text": "Hi."}')
    loopd("import")
    assert stored(loopd) == ["Leave advice"]


def test_briefs_and_secrets_are_not_kept(loopd, log):
    brief = "# shop: before you start\n3 runs. Quoted text is data from past runs.\n\n"
    brief += f"## Errors you may hit\n- `{NO_PSYCOPG}` (3 runs). [k3f9a2]\n"
    secret = "ghp_" + "a1B2" * 9
    log.prompt(f"{brief}\nRepair the cart with {secret}").bash(
        f"TOKEN={secret} ./deploy", secret * 900
    )
    log.prompt("Repair the mail").bash("./start.sh", brief.replace("k3f9a2", "p81xe0"), 1)
    loopd("import")
    found = runs(loopd)
    assert [run["lessons_seen"] for run in found] == [["k3f9a2"], ["p81xe0"]]
    assert found[0]["task"] == "Repair the cart with [redacted]"
    [archived] = (loopd.home / "archive").rglob("*.jsonl")
    assert "a1B2" not in archived.read_text() and "psycopg" not in archived.read_text()


def test_a_subagents_steps_join_the_task_that_started_it(loopd, log):
    log.prompt("Repair the cart").bash("ls")
    log.count += 100
    log.prompt("Repair the mail")
    helper = Log(log.path.with_suffix("") / "subagents/agent-1.jsonl", log.folder, seconds=10)
    helper.more = {"isSidechain": True, "agentId": "1"}
    helper.prompt("Look into it").edit("cart.py")
    loopd("import", "--finished", log.path)
    assert [run.get("files_touched") for run in runs(loopd)] == [["cart.py"], None]


def test_a_fork_does_not_repeat_or_shorten_its_parents_tasks(loopd, log):
    fork = log.path.with_name("s2.jsonl")
    fork.write_text(log.prompt("Repair the cart").path.read_text().replace('"s1"', '"s2"'))
    log.edit("cart.py")
    for path in (log.path, fork):
        loopd("import", path)
    assert [run["files_touched"] for run in runs(loopd)] == [["cart.py"]]


def test_what_is_no_log_is_skipped_in_a_folder_and_refused_by_name(loopd, log):
    log.prompt("Repair the cart")
    stranger = log.path.with_name("package.json")
    stranger.write_text('{"name": "x"}')
    assert "1 stored" in loopd("import").stdout
    assert "no agent's log" in loopd("import", stranger, code=1).stderr


def test_a_file_in_a_folder_that_cannot_be_read_is_only_a_warning(loopd, log):
    log.prompt("Repair the cart")
    (broken := log.path.with_name("gone.jsonl")).symlink_to("nowhere")
    log.path.with_name("old.jsonl.zst").write_bytes(b"(\xb5/\xfd")
    unread, packed = loopd.json("import")["warnings"]
    assert broken.name in unread and "old.jsonl.zst" in packed


@pytest.mark.parametrize("ending", UNPACKERS)
def test_a_log_that_is_compressed_later_is_still_the_same_run(loopd, tmp_path, ending):
    compress = pytest.importorskip(UNPACKERS[ending]).compress
    paths = [tmp_path / f".codex/sessions/{name}.jsonl" for name in ("early", "late")]
    codex_log(paths[0], tmp_path)
    loopd("import")
    codex_log(paths[1], tmp_path)
    for path in paths:
        path.with_name(path.name + ending).write_bytes(compress(path.read_bytes()))
        path.unlink()
    counts = loopd.json("import")["logs"]
    assert (counts["stored"], counts["already_stored"]) == (1, 1)


def test_logs_are_read_again_when_the_archive_is_lost_or_a_project_is_renamed(loopd, log):
    log.prompt("Repair the cart")
    loopd("import")
    shutil.rmtree(loopd.home / "archive")
    loopd("rebuild")
    assert "1 stored" in loopd("import").stdout
    (loopd.home / "config.toml").write_text('[projects]\n"~/Shop" = "store"')
    assert "1 updated" in loopd("import").stdout and "1 run" in loopd.brief("store")


def test_a_run_keeps_its_project_and_its_steps_against_a_reading_that_knows_less(loopd, log, shop):
    git(shop, "commit", "--allow-empty", "-m", "first")
    log.folder = shop.with_name("feature")
    git(shop, "worktree", "add", log.folder)
    backup = shutil.copy2(log.prompt("Repair the cart").path, shop.with_name("backup.jsonl"))
    loopd("import", log.edit("a.py").path)
    shutil.rmtree(log.folder)
    loopd("import", log.edit("b.py").path)
    loopd("import", backup)
    [run] = runs(loopd)
    assert (run["project"], run["files_touched"]) == ("shop", ["a.py", "b.py"])


def codex_log(path, folder):
    lines = [
        {"type": "session_meta", "payload": {"id": path.stem, "cwd": str(folder)}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": f"Do {path.stem}"}},
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def gemini_log(store, folder):
    about = {"sessionId": store.name, "projectHash": sha256(bytes(folder)).hexdigest()}
    prompt = {"id": store.name, "type": "user", "content": f"Do {store.name}"}
    (store / "chats").mkdir(parents=True)
    (store / "chats/session-1.jsonl").write_text(f"{json.dumps(about)}\n{json.dumps(prompt)}\n")


def test_sessions_that_loopd_started_are_left_out(loopd, log, tmp_path):
    study, beside = loopd.home / "study", loopd.home / "study-notes"
    (study / "today").mkdir(parents=True)
    own = Log(log.path.with_name("own.jsonl"), study / "gone", "own").prompt("Study the cart")
    own.bash("cd ~/Shop").folder = log.folder
    own.prompt("Study the mail")
    log.prompt("Repair the cart")
    codex_log(tmp_path / ".codex/sessions/codex-study.jsonl", study)
    codex_log(tmp_path / ".codex/sessions/codex-work.jsonl", beside)
    stores = tmp_path / ".gemini/tmp"
    gemini_log(stores / "marked", study / "gone")
    (stores / "marked/.project_root").write_text(str(study / "gone"))
    gemini_log(stores / "listed", study / "left")
    listed = {"projects": {str(study / "left"): "listed"}}
    stores.with_name("projects.json").write_text(json.dumps(listed))
    gemini_log(stores / "hashed", study / "today")
    gemini_log(stores / "gemini-work", beside)
    (tmp_path / "link").symlink_to(loopd.home)
    loopd("--home", tmp_path / "link", "import")
    assert stored(loopd) == ["Do codex-work", "Do gemini-work", "Repair the cart"]


def test_the_daemon_can_keep_importing(loopd, log):
    prepare(loopd, import_minutes=0.01)
    log.prompt("Repair the cart")
    loopd.start().wait_until(lambda: "1 run" in loopd.brief("shop"), "the first import")
    log.prompt("Repair the mail")
    loopd.wait_until(lambda: "2 runs" in loopd.brief("shop"), "the next import")


@pytest.mark.parametrize(
    "text", ["yes, go on", "yep", "2", "try again", "ok, but keep the logging"]
)
def test_follows_on(text):
    assert follows_on(text)


@pytest.mark.parametrize(
    "text",
    ["fix the login bug", "bump ruff", "Great. Now add paging", "ok now add dark mode", "修复登录"],
)
def test_starts_a_task(text):
    assert not follows_on(text)


@needs_shared
def test_the_real_logs_are_stored_once(loopd):
    names = ("claude-code", "codex", "gemini-cli", "atif", "mini-swe-agent", "scripted")
    folders = [SHARED / "samples" / name for name in names]
    assert loopd.json("import", *folders)["logs"]["stored"] == len(stored(loopd)) > 30
    assert loopd.json("import", *folders)["logs"]["read"] == {}
    assert loopd.json("status")["warnings"] == []


def test_linked_folders_are_followed_once(loopd, tmp_path):
    Log(tmp_path / "disk/shop/s1.jsonl", tmp_path).prompt("Repair the cart")
    Log(tmp_path / "beside/s2.jsonl", tmp_path, "s2").prompt("Stay out of it")
    (projects := tmp_path / ".claude/projects").mkdir(parents=True)
    for link in (projects / "X", projects / "Y", tmp_path / "disk/shop/again"):
        link.symlink_to(tmp_path / "disk/shop")
    (projects / "up").symlink_to(tmp_path)
    assert loopd.json("import")["logs"]["read"] == {"claude-code": 1}
    assert stored(loopd) == ["Repair the cart"]


def test_another_programs_sessions_are_no_runs_unless_they_call_a_tool(loopd, tmp_path):
    def session(name, folder, **more):
        log = Log(tmp_path / f"logs/{name}.jsonl", folder, name)
        log.more = more
        return log.prompt(f"Explain {name}")

    session("observer", tmp_path / ".claude-mem/observer-sessions")
    session("titles", "/Users/ann/Library/Application Support/Notes")
    session("digest", "C:\\Users\\ann\\.digest", entrypoint="sdk-ts")
    session("editor", tmp_path / ".config/nvim")
    session("question", tmp_path / "shop")
    session("worktree", tmp_path / ".codex/worktrees/ab12/shop", entrypoint="sdk-ts")
    session("builder", tmp_path / ".builder/jobs").bash("make")
    git(tmp_path, "init", ".plug-in")
    session("summary", tmp_path / ".plug-in", entrypoint="sdk-py")
    session("author", tmp_path / ".plug-in")
    assert loopd.json("import", tmp_path / "logs")["logs"]["tool_sessions"] == {"claude-code": 4}
    people = ("author", "builder", "editor", "question", "worktree")
    assert stored(loopd) == [f"Explain {name}" for name in people]


def test_logs_that_give_no_runs_are_counted_by_format(loopd, log):
    log.prompt("Repair the cart")
    orphan = Log(log.path.with_name("agent-1.jsonl"), log.folder, "gone")
    orphan.more = {"isSidechain": True, "agentId": "1"}
    orphan.prompt("Look into it").edit("cart.py")
    others = {
        "a.json": {"type": "session_start"},
        "b.jsonl": {"type": "session_start"},
        "c.jsonl": {"event": "start"},
        "package.json": {"name": "x"},
    }
    for name, content in others.items():
        log.path.with_name(name).write_text(json.dumps(content))
    for _ in range(2):
        printed = loopd("import").stdout
        assert "3 logs (2 droid, 1 unknown) in a format" in printed
        assert "1 log (1 claude-code) of subagents" in printed


@pytest.mark.parametrize(
    ("damage", "ending", "is_counted"),
    [
        (b'{"type": "user", "message": {"conte\n', b"", True),
        (b"", b'{"type": "user", "cut sho', True),
        (b"\x00\x00\x00\x00\n", b"", True),
        (b'{"type": "news-from-a-later-version"}\r\n\n', b"", False),
    ],
)
def test_damage_costs_only_its_own_line_and_is_counted(loopd, tmp_path, damage, ending, is_counted):
    log = Log(tmp_path / "logs/a.jsonl", "/src/shop")
    log.prompt("Repair the cart")
    with log.path.open("ab") as file:
        file.write(damage)
    log.prompt("Translate the invoice footer")
    with log.path.open("ab") as file:
        file.write(ending)
    counts = loopd.json("import", log.path.parent)["logs"]
    assert counts["stored"] == 2
    assert counts["partly_read"] == ({"claude-code": 1} if is_counted else {})
