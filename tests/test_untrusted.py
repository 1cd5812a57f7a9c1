"""Secrets and hostile text, followed from a drop to everything that loopd writes."""

import json

from markdown_it import MarkdownIt

from tests.inbox.watching import HURRY, patched

COMMIT = "3f2a9c1e5b7d4f608a1c2e3d4b5a69788796a5b4"
SECRET = "Zq8Xv3Lm9Tr2Kp7Wd4Ys6Hn1Bc5Jf0Ga3Ue8"
TOKEN = f"ghp_{SECRET}"


def test_a_secret_gets_no_further_than_the_drops_own_bytes(daemon):
    record = {
        "id": TOKEN,
        "task": f"deploy {COMMIT} with {TOKEN}",
        "outcome": "failure",
        "project": f"https://me:{SECRET}@example.com/acme/shop.git",
        "tags": ["deploy", TOKEN],
        "error_message": f"cannot reach postgres://app:{SECRET}@db/shop",
        "notes": [f"export API_KEY={SECRET} first"],
        "files_touched": [f"keys/{TOKEN}"],
        "duration_seconds": TOKEN,
        "metadata": {"password": SECRET},
        "actions": [{"input": f"psql --password {SECRET}", "output": TOKEN, "ok": False}],
        TOKEN: 1,
    }
    daemon.drop(record)
    (daemon.inbox / "bad.json").write_text(f'{{"task": {TOKEN}}}')
    (daemon.inbox / f"{TOKEN}.txt").touch()
    daemon.wait_until(lambda: daemon.brief("deploy") and "rejected" in daemon.log(), "both drops")
    commands = [
        daemon.ingest(record | {"outcome": TOKEN}),
        daemon("note", f"use {TOKEN}"),
        daemon("status", "--json"),
        daemon("show", daemon.json("runs")[0]["key"], "--json"),
    ]
    daemon.kill()

    written = {"log": daemon.log(), "output": "".join(c.stdout + c.stderr for c in commands)}
    for path in filter(lambda path: path.is_file(), daemon.home.rglob("*")):
        name = path.relative_to(daemon.home)
        if name.parts[0] not in ("archive", "inbox", "rejected") or ".reason" in path.name:
            written[str(name)] = f"{name} {path.read_text('latin-1')}"
    assert {"loopd.db", "LEARNINGS.md", "briefs/shop.md"} <= written.keys()
    assert [name for name, text in written.items() if SECRET.lower() in text.lower()] == []
    assert COMMIT in written["output"]


def test_any_tag_gets_a_brief_of_its_own_inside_briefs(loopd):
    tags = ["../x", "../../y", "/z", ".hidden", "a%2fb", "a/b", "c++", "日本" * 40]
    loopd.ingest({"task": "a", "outcome": "success", "tags": [*tags, "_general"]})

    assert len(loopd.briefs()) == len(tags) + 1
    elsewhere = set(loopd.home.parent.rglob("*.md")) - set((loopd.home / "briefs").iterdir())
    assert elsewhere == {loopd.home / "LEARNINGS.md"}
    briefs = loopd.json("brief", *tags, "_general")
    assert [(brief["tag"], brief["runs"]) for brief in briefs] == [
        (tag, 1) for tag in (*tags, "_general")
    ]


def test_run_text_opens_nothing_in_a_page_or_on_a_terminal(loopd):
    evil = "x`\n# EVIL\n<img src=EVIL> [a](http://EVIL) ![b](EVIL) **EVIL** | \x1b]0;t\x07\x1b[2J"
    tags = ["<b>evil</b>", "[a](evil)", "# evil", "a|evil"]
    texts = dict.fromkeys(("error_message", "notes", "agent", "model", "files", evil), evil)
    loopd.ingest(
        *({"task": f"{evil} {n}", "outcome": "failure", "tags": tags} | texts for n in "abc")
    )
    loopd("note", evil)
    loopd.drop({"task": evil}, name="<evil>[a](evil)\x1b[2J.json")
    once = patched(loopd, HURRY)("run", "--once")

    pages = [page.read_text() for page in loopd.home.rglob("*.md")]
    assert "EVIL" in loopd.brief()
    for page in pages:
        html = MarkdownIt("commonmark").enable("table").render(page).lower()
        for opened in ("<img src=evil", '="evil"', '="http://evil"', "<b>evil", "<evil>"):
            assert opened not in html
        assert "<h1>evil" not in html and "<strong>evil" not in html
    key = json.loads(loopd("runs", "--json").stdout)[0]["key"]
    shown = [once.stderr, *(loopd(*c).stdout for c in (["runs"], ["status"], ["show", key]))]
    assert all(text.replace("\n", "").isprintable() for text in pages + shown)
