"""What Claude Code wrote to its memory files reaches other agents."""

import json

import pytest

from loopd.learn.notes.memories import memories_in
from loopd.record.run import Action, Message
from tests.learn.notes.test_drops import hook
from tests.talking import files_with

DRAFTS = "Open every pull request as a draft."
PRIVATE = "Is new to Rust and prefers short answers."


def memory(kind, body, description="A title"):
    return f"---\nname: x\ndescription: {description}\nmetadata:\n  type: {kind}\n---\n\n{body}\n"


def log_of(folder, day, *writes):
    """A made-up session in which each of `writes`, a file's name and text, is written."""
    common = {"sessionId": f"session-{day}", "cwd": str(folder / "shop"), "version": "2.1.0"}
    contents = [("user", "Tidy the cart")]
    for n, (name, text) in enumerate(writes):
        given = {"file_path": f"/home/dev/.claude/projects/-shop/memory/{name}", "content": text}
        call = {"type": "tool_use", "id": f"c{n}", "name": "Write", "input": given}
        result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": "Written"}
        contents += [("assistant", [call]), ("user", [result])]
    lines = (
        common
        | {"type": role, "uuid": f"{day}-{n}", "timestamp": f"2026-03-0{day}T10:00:{n:02}Z"}
        | {"message": {"id": f"m{n}", "role": role, "content": content}}
        for n, (role, content) in enumerate(contents)
    )
    path = folder / f"session-{day}.jsonl"
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


@pytest.fixture
def taught(loopd, tmp_path):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    writes = (
        ("drafts.md", memory("feedback", f"{DRAFTS}\n\n**Why:** Reviews start too soon.")),
        ("background.md", memory("user", PRIVATE)),
        ("MEMORY.md", f"- [Drafts](drafts.md) — drafts\n- [Background](background.md) — {PRIVATE}"),
    )
    loopd("import", log_of(tmp_path, 1, *writes))
    return loopd


def test_a_memory_is_a_personal_note_and_one_about_the_user_is_kept_nowhere(taught):
    [lesson] = taught.json("lesson", "list", "shop")
    assert lesson["text"] == f'"{DRAFTS}" (remembered by claude-code, 2026-03-01)'
    assert lesson["personal"] and taught.json("show", lesson["id"])["evidence"]
    assert DRAFTS not in taught("export").stdout
    assert files_with(taught.home, "new to Rust") == []


def test_a_memory_may_be_shared(taught):
    [lesson] = taught.json("lesson", "list", "shop")
    taught("lesson", "accept", lesson["id"], "--shared")
    assert DRAFTS in taught("export").stdout and taught.brief("shop").count(DRAFTS) == 1


def test_it_reaches_other_agents_and_subagents_but_not_its_keeper(taught, tmp_path):
    shop = tmp_path / "shop"
    assert DRAFTS in hook(taught, shop, "SessionStart", "codex")
    assert DRAFTS in hook(taught, shop, "SubagentStart", agent_id="a1")
    assert DRAFTS not in hook(taught, shop, "SessionStart")
    assert DRAFTS not in hook(taught, tmp_path / "blog", "SessionStart", "codex")
    taught("note", "Use uv", "--tags", "shop")
    assert "Use uv" in (said := hook(taught, shop, "SessionStart")) and DRAFTS not in said


def test_a_file_that_is_written_again_replaces_what_it_said(taught, tmp_path):
    taught("import", log_of(tmp_path, 2, ("drafts.md", memory("feedback", "Ask before pushing."))))
    assert "Ask before pushing." in taught.brief("shop") and DRAFTS not in taught.brief("shop")


@pytest.mark.parametrize("by", ["project", "lesson"])
def test_forgetting_leaves_no_trace_of_it(taught, by):
    [lesson] = taught.json("lesson", "list", "shop")
    [run] = taught.json("show", lesson["id"])["evidence"]
    taught("forget", *(["--project", "shop"] if by == "project" else [run["key"]]), "--yes")
    assert files_with(taught.home, "as a draft") == []


@pytest.mark.parametrize(
    ("tool", "file", "text", "points"),
    [
        ("Write", "a.md", memory("project", "Two rules:\n\n1. x", "Use uv here"), ["Use uv here"]),
        (
            "Write",
            "a.md",
            memory("reference", "The API is in ../api.", "Where it is"),
            ["The API is in ../api."],
        ),
        ("Write", "a.md", "---\ntype: 'user'\n---\nLikes tea.", []),
        ("Write", "a.md", "---\nname: untyped\n---\nLikes tea.", []),
        ("Edit", "a.md", "Likes tea.", []),
        ("Write", "user_role.md", "Always wants tea.", []),
        ("Write", "MEMORY.md", "# Build\n- Use uv.\n## User profile\n- Likes tea.", ["Use uv."]),
    ],
)
def test_what_is_taken_from_a_file(tool, file, text, points):
    message = Message("agent", "memory", text, call=Action(tool, file))
    assert [each.text for each in memories_in([message])] == points


def test_a_brief_has_three_memories_and_none_about_work_in_progress(loopd, tmp_path):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    taught = (DRAFTS, "Keep money in cents.", "Never edit vendor/.", "Sign every commit.")
    writes = [(f"{n}.md", memory("feedback", text)) for n, text in enumerate(taught)]
    writes.append(("api.md", memory("reference", "The API is in ../api.")))
    writes.append(("plan.md", memory("project", "The paging design is in PR #12, in two phases.")))
    loopd("import", log_of(tmp_path, 1, *writes))
    listed = loopd.json("lesson", "list", "shop")
    assert [lesson["in_brief"] for lesson in listed] == [True] * 3 + [False] * 2
    assert "../api" in listed[-1]["text"]
