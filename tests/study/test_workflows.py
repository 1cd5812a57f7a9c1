import io
import json
import shutil
import subprocess
import sys
import zipfile
from contextlib import nullcontext
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from loopd.errors import LoopdError
from loopd.settings import load_settings
from loopd.study import folder
from loopd.study.agent import MAX_OUTPUT, AgentError
from loopd.study.chaining import run_workflow, source_of
from loopd.study.rendering import markdown, paragraphs
from loopd.study.replies import Usage, read_reply
from tests.driving import ROOT
from tests.study.scripting import KIT, POST_MORTEM, SUMMARY

GOOD = {"answer": SUMMARY}
TEXT = json.dumps({"a": "{b}"})


@pytest.fixture
def desk(bare_desk):
    folder.bootstrap(bare_desk.folder)
    return bare_desk


def run(desk, name="summarize", text=POST_MORTEM, **script):
    desk.script(**script)
    source = source_of("Outage notes.md", io.BytesIO(text.encode()))
    return run_workflow(desk.folder, load_settings(desk.home.config).study, name, source, print)


def record(desk):
    (path,) = desk.folder.runs.glob("*-summarize-outage-notes-*/run.json")
    return json.loads(path.read_text())


def test_a_refresh_keeps_edits_and_updates_the_rest(desk, tmp_path, set_point):
    shipped = shutil.copytree(folder.SHIPPED, tmp_path / "shipped")
    set_point("shipped workflows", shipped)
    for name in ("profile.md", "AGENTS.md"):
        (shipped / name).write_text("newer")
    profile = desk.folder.root / "profile.md"
    profile.write_text("mine")

    assert folder.bootstrap(desk.folder).items() >= {"AGENTS.md": "updated"}.items()
    assert (profile.read_text(), desk.folder.rules.read_text()) == ("mine", "newer")
    folder.bootstrap(desk.folder, force=True)
    assert (profile.read_text(), Path(f"{profile}.bak").read_text()) == ("newer", "mine")


def test_the_wheel_holds_all_that_bootstrap_lays_out(loopd, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    packed = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    laid = {f"loopd/study/shipped/{name}" for name in loopd.json("bootstrap")["files"]}
    assert "loopd/study/shipped/skills/kit/SKILL.md" in laid
    assert laid <= set(packed)


def test_no_agent_is_started_unless_config_names_it(loopd):
    done = loopd("workflow", "summarize", "--file", "-", input="text", code=1)
    assert "No agent is configured" in done.stderr


def test_kit_from_the_command_line(desk):
    desk.script(summarize=[GOOD], kit=[{"answer": KIT}])
    options = "--file", "-", "--format", "markdown", "--output", "kit.md"
    desk.loopd("workflow", "kit", *options, input=f"{POST_MORTEM}password=hunter2-9x\n")

    page = (desk.root / "kit.md").read_text()
    assert "- **Reading time in minutes:** 4\n" in page
    assert "## A clock broke the logins\n" in page
    assert "> the clock was nine minutes fast\n" in page
    assert "- What broke\n  - Points:\n    - Logins\n  - Words: 500\n" in page
    call = desk.calls("kit")[0]
    assert (call["cwd"], call["study"]) == (str(desk.folder.root), "1")
    named = [line.partition(": ")[2] for line in call["prompt"].splitlines()[1:-1]]
    assert [Path(name).name for name in named[-3:]] == ["profile.md", "source.txt", "summary.json"]
    assert not any("hunter2" in (desk.folder.root / name).read_text() for name in named)


def test_kit_reuses_the_summary_of_an_unchanged_file(desk):
    run(desk, summarize=[GOOD])
    assert run(desk, "kit", kit=[{"answer": KIT}]).answer["summary"] == SUMMARY
    assert len(desk.calls("summarize")) == 1
    run(desk, "kit", f"{POST_MORTEM}More.", summarize=[GOOD], kit=[{"answer": KIT}])
    assert len(desk.calls("summarize")) == 2


def test_a_new_workflow_needs_no_python(desk):
    root = desk.folder.root
    (root / "skills/blame").mkdir()
    (root / "skills/blame/SKILL.md").write_text("Say whose fault it was.")
    properties = {"result": {"x-verbatim": True}, "minutes": {"x-reading-time": "words"}}
    (root / "schemas/blame.json").write_text(
        json.dumps({"properties": properties, "x-profile": True}), "utf-8-sig"
    )
    steps = [{"answer": {"result": quote, "words": 300}} for quote in ("the cat", "the clock")]

    assert run(desk, "blame", blame=steps).answer == {
        "result": "the clock",
        "words": 300,
        "minutes": 2,
    }
    assert "profile.md" in desk.calls()[0]["prompt"]


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("schemas/summarize.json", "{,}", "is not JSON.*line 1"),
        ("schemas/summarize.json", '{"required": 1}', "is no JSON Schema"),
        ("schemas/summarize.json", '{"$ref": "other.json"}', "leads nowhere"),
        ("schemas/summarize.json", '{"properties": {"a": {"x-from": "kit"}}}', "need each other"),
        ("schemas/summarize.json", '{"properties": {"a": {"x-from": "../kit"}}}', "no workflow"),
    ],
)
def test_a_broken_workflow_is_named(desk, path, text, said):
    (desk.folder.root / path).write_text(text)
    with pytest.raises(LoopdError, match=said):
        run(desk, summarize=[GOOD])


def test_a_bad_answer_is_asked_for_again_with_the_fault(desk):
    invented = {"answer": SUMMARY | {"quotes": ["the clock was slow"]}}
    assert run(desk, summarize=[invented, GOOD]).answer == SUMMARY
    assert "$.quotes[0]: 'the clock was slow' is not in the source" in desk.calls()[1]["prompt"]
    assert (record(desk)["attempts"], record(desk)["usage"]["estimated"]) == (2, True)


def test_a_quote_invented_twice_is_left_out_and_the_rest_is_kept(desk, capsys):
    invented = {"answer": SUMMARY | {"quotes": ["a cat", *SUMMARY["quotes"], "a dog"]}}
    assert run(desk, summarize=[invented, invented]).answer == SUMMARY
    assert record(desk)["dropped_quotes"] == 2
    assert "left out 2 quotes" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("bound", "kept"), [({}, [{"quote": "the clock"}]), ({"minItems": 2}, None)]
)
def test_a_misquote_takes_its_item_with_it_unless_the_schema_needs_that(desk, bound, kept):
    actions = {"items": {"properties": {"quote": {"x-verbatim": True}}}} | bound
    schema = json.dumps({"properties": {"actions": actions}})
    (desk.folder.root / "schemas/summarize.json").write_text(schema)
    steps = [{"answer": {"actions": [{"quote": "a cat"}, {"quote": "the clock"}]}}] * 2
    with nullcontext() if kept else pytest.raises(AgentError, match="'a cat' is not in the source"):
        assert run(desk, summarize=steps).answer == {"actions": kept}


def test_the_output_never_overwrites_the_file(desk):
    (desk.root / "a.md").write_text(POST_MORTEM)
    done = desk.loopd("workflow", "summarize", "--file", "a.md", "--output", "./a.md", code=2)
    assert "overwrite" in done.stderr
    assert (desk.root / "a.md").read_text() == POST_MORTEM


@pytest.mark.parametrize(
    ("step", "kind", "attempts"),
    [
        ({"answer": SUMMARY | {"sentiment": "glad"}}, "validation", 2),
        ({"stdout": '{"headline": "cut sho'}, "validation", 2),
        ({"flood": True}, "validation", 1),
        ({"answer": {"is_error": True, "result": "Usage limit reached"}}, "rate limit", 1),
        ({"stderr": "getaddrinfo ENOTFOUND \x1b[31m", "code": 1}, "network", 1),
        ({"stderr": "Please sign in", "code": 1}, "command", 1),
    ],
)
def test_a_failure_names_its_kind(desk, step, kind, attempts):
    with pytest.raises(AgentError, match=rf"failed \({kind}\)") as caught:
        run(desk, summarize=[step, step, GOOD])
    assert str(caught.value).isprintable()
    assert (record(desk)["failure"], len(desk.calls())) == (kind, attempts)
    assert all(path.stat().st_size <= MAX_OUTPUT for path in desk.folder.runs.rglob("*"))


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("Reading the network module's rate limits", "time-out"),
        ("Attempt 3 failed with status 429. Retrying\n    at fetch (api.js:1:1)", "rate limit"),
    ],
)
def test_the_time_limit_ends_the_agent_and_its_children_and_says_what_held_it_up(desk, log, kind):
    desk.configure(time_limit_seconds=1.5)
    with pytest.raises(AgentError, match=rf"\({kind}\): no answer within 1.5 s"):
        run(desk, summarize=[{"hang": True, "stderr": log}])
    desk.wait_for_the_end_of((desk.root / "pids").read_text().split())


def test_the_prompt_can_be_an_argument_and_no_shell_reads_it(desk):
    desk.configure(arguments=["$HOME; *", "--ask={prompt}"])
    run(desk, summarize=[GOOD])
    (call,) = desk.calls()
    assert (call["prompt"], call["arguments"][0]) == ("", "$HOME; *")
    assert call["arguments"][1].startswith("--ask=Workflow: summarize\n")


@pytest.mark.parametrize(
    ("output", "usage"),
    [
        (f'Sure {{"thing}}:\n```json\n{TEXT}\n```\nDone.', Usage()),
        ({"a": "{b}", "usage": {"total_tokens": 7}}, Usage(7)),
        (
            [
                {"type": "system", "subtype": "api_retry", "error_status": 429},
                {"type": "assistant", "message": {"usage": {"input_tokens": 9}}},
                {"type": "result", "result": TEXT, "total_cost_usd": 1},
            ],
            Usage(0, 1),
        ),
        ({"response": TEXT, "stats": {"models": {"m": {"tokens": {"total": 5}}}}}, Usage(5)),
        (
            [
                {"type": "error", "message": "Reconnecting"},
                {"type": "item.completed", "item": {"type": "agent_message", "text": TEXT}},
                {"type": "turn.completed", "usage": {"input_tokens": 2, "output_tokens": 1}},
            ],
            Usage(3),
        ),
    ],
)
def test_the_answer_is_found_in_whatever_surrounds_it(output, usage):
    printed = output if isinstance(output, str) else json.dumps(output)
    assert read_reply(printed, {"a"}) == ([{"a": "{b}"}], usage, "")


@pytest.mark.parametrize("output", ['{"a":' * 10**5, '{"' * 10**5, '{"a": NaN}'], ids=len)
def test_what_is_not_json_is_no_answer(output):
    assert read_reply(output, {"a"}).answers == []


def test_a_models_text_stays_text_in_markdown():
    text = "# a\n\n```\n<script>[b](c) ![d](e)\n\n---\n\n    f\n\n1. # g\n- <script>\n- - -"
    answer = {"one": text, text: [text, {"x": text, "y": [text]}], "quote": text}
    page = markdown(answer, {"properties": {"quote": {"x-verbatim": True}}})
    html = MarkdownIt().render(page)
    assert html.count("<h1>") == 1
    assert not any(tag in html for tag in ("<script", "<a ", "<img", "<pre", "<hr"))


def test_a_models_lists_and_code_keep_their_shape():
    text = "Do:\n- one\n  thing\n- two\n\n```sh\nmake <a>\n\n````\n```\nThen *rest*."
    page = "Do:\n\n- one thing\n- two\n\n`````\nmake <a>\n\n````\n`````\n\nThen \\*rest\\*."
    assert paragraphs(text) == page
