"""Which project a folder is, for `import`, hooks and `loopd brief` alike."""

import json
import shutil
from itertools import count

import pytest

from loopd.record.names import plain_origin
from tests.agents.test_import import NO_PSYCOPG, Log, git

SHOP = "https://example.com/acme/shop.git"
NUMBERS = count()


def clone(folder, origin=None):
    folder.mkdir(parents=True)
    git(folder, "init", "-b", "main")
    git(folder, "commit", "--allow-empty", "-m", "first")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def work(loopd, folder, branch="main", file="a.py"):
    name = f"s{next(NUMBERS)}"
    log = Log(loopd.home.parent / f"logs/{name}.jsonl", folder, name)
    log.more = {"gitBranch": branch}
    separator = "\\" if "\\" in str(folder) else "/"
    log.prompt(f"Repair part{name} of {folder}").tool(
        "Write", {"file_path": f"{folder}{separator}{file}"}
    )
    return log.bash("pytest", NO_PSYCOPG, 1).bash("uv run pytest", "3 passed")


def imported(loopd):
    return loopd.json("import", loopd.home.parent / "logs")


def run_in(loopd, folder):
    return next(r for r in loopd.json("runs", "--last", 0) if r["task"].endswith(f" of {folder}"))


def projects(loopd, *folders):
    return [run_in(loopd, folder).get("project") for folder in folders]


def hook_says(loopd, folder):
    event = {"hook_event_name": "SessionStart", "session_id": "h", "cwd": str(folder)}
    return loopd("hook", "claude", input=json.dumps(event)).stdout


@pytest.mark.parametrize(
    "origin", ["git@example.com:Acme/shop", "ssh://git@example.com:22/acme/shop/"]
)
def test_a_second_clone_gets_the_firsts_brief_even_after_a_rebuild(loopd, tmp_path, origin):
    shop = clone(tmp_path / "store", SHOP.replace("//", "//ann:hun/ter2@"))
    for _ in range(3):
        work(loopd, shop)
    imported(loopd)
    shutil.rmtree(loopd.home / "state")
    loopd("rebuild")
    second = clone(tmp_path / "shop-2", origin)
    assert "# store" in hook_says(loopd, second)
    assert loopd("brief", cwd=second).stdout == loopd.brief("store")
    work(loopd, second)
    assert imported(loopd)["logs"]["projects"] == {"store": 4}
    assert not [p for p in loopd.home.rglob("*") if p.is_file() and b"ter2" in p.read_bytes()]
    (loopd.home / "config.toml").write_text('[projects]\n"~/store" = "till"')
    assert imported(loopd)["logs"]["projects"] == {"till": 4}


def test_clones_that_come_together_take_the_name_of_the_origin(loopd, tmp_path):
    shop = clone(tmp_path / "shop", SHOP)
    git(tmp_path, "clone", shop, tmp_path / "local")
    for folder in (clone(tmp_path / "a", SHOP), tmp_path / "a", shop, tmp_path / "local"):
        work(loopd, folder)
    assert imported(loopd)["logs"]["projects"] == {"shop": 4}


def test_namesakes_with_different_origins_are_kept_apart(loopd, tmp_path):
    ours = clone(tmp_path / "work/api", "git@example.com:acme/api.git")
    mine = clone(tmp_path / "hobby/api", "git@example.com:ann/api.git")
    for _ in range(3):
        work(loopd, ours)
    imported(loopd)
    assert "# api" in hook_says(loopd, ours) and "# api" not in hook_says(loopd, mine)
    work(loopd, mine)
    [warning] = imported(loopd)["warnings"]
    assert "[projects]" in warning and projects(loopd, ours, mine) == ["api", "hobby-api"]
    git(ours, "remote", "set-url", "origin", "git@example.com:moved/api.git")
    work(loopd, ours)
    work(loopd, mine)
    again = imported(loopd)
    assert (again["logs"]["projects"], again["warnings"]) == ({"api": 1, "hobby-api": 1}, [])


def test_projects_that_the_home_already_has_keep_their_names(loopd, tmp_path):
    names = ["shop", "shop-2", "api", "api"]
    loopd.ingest(
        *(
            {"task": f"old {n}", "outcome": "success", "project": name}
            for n, name in enumerate(names)
        )
    )
    folders = [clone(tmp_path / name, SHOP) for name in names[:2]]
    folders += [clone(tmp_path / f"{owner}/api", f"git@example.com:{owner}/api") for owner in "ab"]
    assert loopd("brief", cwd=clone(tmp_path / "shop-3", SHOP)).stdout == loopd.brief("shop")
    for folder in folders:
        work(loopd, folder)
    [warning] = imported(loopd)["warnings"]
    assert "[projects]" in warning and projects(loopd, *folders) == names


def test_a_removed_worktree_goes_by_its_branch_and_never_by_its_name(loopd, tmp_path):
    shop = clone(tmp_path / "shop")
    own = {
        "hotfix": tmp_path / "shop-hotfix",
        "feat/paging": tmp_path / "shop.worktrees/feat/paging",
    }
    for branch, folder in own.items():
        git(shop, "worktree", "add", "-b", branch, folder)
        work(loopd, folder, branch)
        git(shop, "worktree", "remove", folder)
        if branch == "hotfix":
            git(shop, "pack-refs", "--all")
    others = {"main": tmp_path / "shop-old", "redesign": tmp_path / "shop-site"}
    for branch, folder in others.items():
        work(loopd, folder, branch)
    imported(loopd)
    found = projects(loopd, *own.values(), *others.values())
    assert found == ["shop", "shop", "shop-old", "shop-site"]


@pytest.mark.parametrize(
    ("top", "branch"),
    [
        ("{here}/shop/.worktrees/ann/paging", "ann/paging"),
        ("{here}/shop/.worktrees/ann/paging", "another"),
        ("{here}/shop/trees/paging", "ann/paging"),
        ("{here}/shop/worktrees/second", "ann/paging"),
        ("/Users/ann/shop/.worktrees/ann/paging", "ann/paging"),
        ("/Users/ann/.warp/worktrees/shop/feat/audio", "feat/audio"),
        ("/Users/ann/.codex/worktrees/ab12/shop", "HEAD"),
        ("D:\\shop\\.claude\\worktrees\\x", "worktree-x"),
        ("D:\\shop", "main"),
    ],
)
def test_files_are_relative_to_a_worktree_that_is_not_here(loopd, tmp_path, top, branch):
    (clone(tmp_path / "shop") / ".worktrees/ann").mkdir(parents=True)
    top = top.format(here=tmp_path)
    log = work(loopd, top, branch, "cart/a.py")
    log.folder = f"{top}/cart"
    log.prompt("Repair it further down").tool("Write", {"file_path": f"{top}/cart/a.py"})
    loopd("import", log.path, cwd=clone(tmp_path / "unrelated"))
    found = [(run["project"], run["files_touched"]) for run in loopd.json("runs")]
    assert found == [("shop", ["cart/a.py"])] * 2


@pytest.mark.parametrize("key", ["D:", "d:\\", "D:/Code", "d:\\code\\web"])
def test_the_config_names_a_windows_folder(loopd, key):
    (loopd.home / "config.toml").write_text(f"[projects]\n'{key}' = 'shop'")
    work(loopd, "D:\\code\\web")
    work(loopd, "E:\\code\\web")
    assert imported(loopd)["logs"]["projects"] == {"shop": 1, "web": 1}


def test_an_empty_git_folder_is_no_repository(loopd, tmp_path):
    inner = clone(tmp_path / "shop") / "api"
    (inner / ".git").mkdir(parents=True)
    work(loopd, inner)
    imported(loopd)
    run = run_in(loopd, inner)
    assert (run["project"], run["files_touched"]) == ("shop", ["api/a.py"])


@pytest.mark.parametrize("path", ["d:\\Shop\\cart\\a.py", "\\\\?\\D:\\shop\\cart\\a.py"])
def test_a_windows_path_may_be_spelt_in_several_ways(loopd, path):
    (loopd.home / "config.toml").write_text("[projects]\n'D:\\shop' = 'till'")
    log = Log(loopd.home.parent / "logs/s.jsonl", path.removesuffix("\\cart\\a.py"))
    log.prompt("Repair the cart").tool("Write", {"file_path": "D:\\shop\\cart\\a.py"})
    imported(loopd)
    [run] = loopd.json("runs")
    assert (run["project"], run["files_touched"]) == ("till", ["cart/a.py"])


@pytest.mark.parametrize(
    ("https", "ssh"),
    [
        ("https://dev.azure.com/acme/web/_git/shop", "git@ssh.dev.azure.com:v3/acme/web/shop"),
        ("https://example.com/scm/web/shop.git", "ssh://git@example.com:7999/web/shop.git"),
        ("https://github.com/acme/shop", "github-work:acme/shop.git"),
    ],
)
def test_one_origin_may_have_another_address_over_ssh(https, ssh):
    assert plain_origin(https) == plain_origin(ssh)


def test_a_new_repository_is_not_the_folder_of_its_name_in_another(loopd, tmp_path):
    shop = clone(tmp_path / "shop", SHOP)
    for _ in range(3):
        work(loopd, shop, file="api/a.py")
    imported(loopd)
    assert "psycopg" in loopd("brief", "api").stdout
    ours = clone(tmp_path / "work/api", "git@example.com:acme/api.git")
    answer = loopd("brief", cwd=ours)
    assert answer.stdout == loopd.brief() and "no runs for api" in answer.stderr
    assert loopd.json("lesson", "list", cwd=ours) == loopd.json("lesson", "list", "_general")
    mine = clone(tmp_path / "hobby/api", "git@example.com:ann/api.git")
    for folder in (ours, ours, mine):
        work(loopd, folder)
    imported(loopd)
    assert projects(loopd, ours, mine) == ["api", "hobby-api"]


def test_only_the_tags_that_an_agent_stated_reach_a_project_of_their_name(loopd, tmp_path):
    shop = clone(tmp_path / "shop")
    for number in range(3):
        own = {"task": f"Cart {number}", "outcome": "success", "tags": ["cli"]}
        work(loopd, shop, file="cli/a.py").edit(loopd.inbox / "run.json", json.dumps(own))
    loopd.ingest(*({"task": "t", "outcome": "success", "project": p} for p in ("cli", "python")))
    imported(loopd)
    assert "psycopg" in loopd.brief("cli") and "psycopg" not in loopd.brief("python")


def test_a_sole_remote_is_the_origin_whatever_its_name(loopd, tmp_path):
    folders = [clone(tmp_path / "shop", SHOP), clone(tmp_path / "second"), clone(tmp_path / "mix")]
    for folder in folders[1:]:
        git(folder, "remote", "add", "github", SHOP)
    git(folders[2], "remote", "add", "blog", "https://example.com/acme/blog.git")
    for folder in folders:
        work(loopd, folder)
    imported(loopd)
    assert projects(loopd, *folders) == ["shop", "shop", "mix"]


def test_damaged_names_are_kept_and_can_be_put_back(loopd, tmp_path):
    folders = [clone(tmp_path / f"{owner}/api", f"git@example.com:{owner}/api") for owner in "ab"]
    for folder in folders:
        work(loopd, folder)
    imported(loopd)
    path, aside = loopd.home / "projects.json", loopd.home / "projects.json.damaged"
    whole = path.read_text()
    path.write_text(f"// mine\n{whole}")
    work(loopd, folders[1])
    assert str(aside) in imported(loopd)["warnings"][0]
    path.write_text(aside.read_text().removeprefix("// mine\n"))
    loopd("rebuild")
    again = imported(loopd)
    assert (again["logs"]["projects"], again["warnings"]) == ({"api": 1, "b-api": 2}, [])
