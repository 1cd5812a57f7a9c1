import json
import re
import signal
from pathlib import Path

import pytest

from loopd.daemon.jobs import jobs_of
from loopd.errors import LoopdError
from tests.driving import ROOT
from tests.study.scripting import finding, learned

DRAFT = {"name": "auth", "draft": "The clock.\n\n# <b>runs</b> fast", "unknowns": ["Why 540?"]}


def status(desk, number=-1):
    return json.loads((sorted(desk.folder.rounds.iterdir())[number] / "status.json").read_text())


def test_with_no_agent_it_plans_and_stages_and_invents_nothing(loopd):
    loopd("ingest", *(ROOT / "inbox.example").glob("*.json*"))
    report = loopd.json("study")
    folder = loopd.home / "study"

    assert (report["stop"], report["rounds"]) == ("NO_AGENT", [])
    assert {(topic["before"], topic["after"]) for topic in report["topics"]} == {(0, 0)}
    assert 'agent = "claude"' in report["next"][-1]
    assert "Why did" in (folder / "staging/questions.md").read_text()
    for topic in report["topics"]:
        assert f"## {topic['name']}\n" in (folder / "learning-plan.md").read_text()
        assert "## Runs" in (folder / f"staging/evidence/{topic['name']}.md").read_text()
    assert not (folder / "rounds").exists()


def test_the_first_plan_puts_the_costliest_tag_and_an_uncured_error_first(bare_desk):
    def failed(tag, seconds, n, **more):
        told = {"task": f"{tag} {'abc'[n] * 4}", "outcome": "failure", "tags": [tag]}
        return told | {"duration_seconds": seconds} | more

    assert bare_desk.study()["stop"] == "NO_TOPICS"
    bare_desk.ingest(
        [failed("css", 10, n) for n in range(3)]
        + [
            failed("../db", 900, n, error_message="No module named 'pg' in /home/ann")
            for n in range(2)
        ]
    )
    bare_desk.configure(agent="")
    topics = {topic["name"]: topic["priority"] for topic in bare_desk.study()["topics"]}

    assert topics == {"../db": "HIGH", "css": "LOW", "no-module-named-pg": "HIGH"}
    assert bare_desk.topic("../db").related == ("no-module-named-pg",)
    assert len(list((bare_desk.folder.staging / "evidence").iterdir())) == 3


def test_what_becomes_costly_later_joins_the_plan_once(desk):
    desk.configure(agent="")
    desk.study()
    desk.folder.plan.write_text("## Mine\nPriority: LOW\n")
    desk.ingest([{"task": "a", "outcome": "failure", "tags": ["db"]}])

    assert [topic["name"] for topic in desk.study()["topics"]] == ["Mine", "db"]
    assert desk.said == ["New topic: db."]
    assert not (desk.folder.staging / "evidence/auth.md").exists()
    desk.folder.plan.write_text("## Mine\nPriority: LOW\n")
    assert [topic["name"] for topic in desk.study()["topics"]] == ["Mine"]


def test_a_first_plan_written_by_hand_is_left_as_it_is(desk):
    desk.configure(agent="")
    desk.folder.root.mkdir()
    desk.folder.plan.write_bytes(b"## Mine\r\nPriority: LOW\r\n")
    assert desk.study()["topics"] == desk.study()["topics"]
    assert desk.folder.plan.read_bytes() == b"## Mine\r\nPriority: LOW\r\n"


def test_it_says_when_a_topics_error_has_been_cured(bare_desk):
    failing = {"tool": "Bash", "input": "pytest", "ok": False}
    failing["output"] = "ModuleNotFoundError: No module named 'pg'"
    cure = {"tool": "Bash", "input": "uv run pytest", "ok": True, "output": "3 passed"}
    bare_desk.configure(agent="")
    for actions, tasks in (
        ([failing], ["Tax", "Login", "Search"]),
        ([failing, cure], ["Cart", "Mail"]),
    ):
        assert bare_desk.said == []
        bare_desk.ingest([{"task": x, "outcome": "success", "actions": actions} for x in tasks])
        (topic,) = bare_desk.study()["topics"]

    assert bare_desk.said[0].startswith(f"{topic['name']} now has a proven cure")
    evidence = bare_desk.folder.staging / f"evidence/{topic['name']}.md"
    assert "No module named 'pg'` from `pytest`" in evidence.read_text()


def test_findings_get_a_draft_though_the_synthesizer_gives_none(desk):
    desk.once(finding(0), finding(1, runs=["nobody"]))
    assert "CLOCK_0" in desk.folder.draft("auth").read_text()
    assert "Warning: 1 finding refused: changes.md says why." in desk.said


def test_a_round_leaves_its_drafts_changes_and_status(desk):
    desk.script(
        learned(finding(0), finding(1, runs=["nobody"]), questions=["Which clock?"]),
        synthesizer=[{"answer": {"topics": [DRAFT]}}],
    )
    printed = desk.loopd("study", "--once").stdout

    assert "HIGH          0%    10%  auth" in printed
    draft = desk.folder.draft("auth").read_text()
    assert "\\# \\<b>runs" in draft
    assert ("CLOCK_0" in draft, "CLOCK_1" in draft) == (True, False)
    assert "- Which clock?\n- Why 540?" in desk.folder.unknowns.read_text()
    assert "Refused, as no runs have the id nobody" in desk.folder.changes.read_text()
    assert status(desk).items() >= {"status": "done", "focus": ["auth"], "gain": 10}.items()
    assert desk.folder.staged_sources.is_dir()


def test_the_synthesizer_gets_the_account_and_a_persons_additions_without_the_frame(desk):
    drafted = {"answer": {"topics": [{"name": "auth", "draft": "The clock."}]}}
    desk.study(learned(finding(0)), synthesizer=[drafted], once=True)
    with desk.folder.draft("auth").open("a") as draft:
        draft.write("- Only on Mondays.\n")
    desk.once()
    told = json.loads(Path(desk.calls()[-1]["input"], "checked.json").read_text())
    assert told["topics"][0]["draft"].split() == "The clock. - Only on Mondays.".split()


def test_plan_complete(desk):
    report = desk.study(*(learned(*map(finding, range(n, n + 3))) for n in range(0, 12, 3)))
    assert (report["stop"], len(report["rounds"])) == ("PLAN_COMPLETE", 4)


def test_max_runs_holds_until_the_user_gives_input(desk):
    report = desk.study(*(learned(finding(n)) for n in range(9)))
    assert (report["stop"], len(report["rounds"]), desk.topic().confidence) == ("MAX_RUNS", 5, 50)
    desk.ingest([{"task": "a", "outcome": "failure", "tags": ["db"]}])
    assert desk.study().items() >= {"stop": "MAX_RUNS", "rounds": []}.items()
    assert desk.topic("db")

    desk.folder.plan.write_text(desk.folder.plan.read_text() + "\nI suspect the clock.\n")
    assert desk.once(finding(6))["stop"] == "ONCE"


def test_blocked_until_the_source_is_staged(desk):
    report = desk.study(learned(needed_sources=["The CI log"]))
    assert report["stop"] == "BLOCKED"
    assert "auth needs: The CI log" in report["next"]
    assert desk.study()["stop"] == "BLOCKED"

    (desk.folder.staged_sources / "ci.log").write_text("clock skew\n")
    (desk.folder.staged_sources / "ci.png").write_bytes(b"\x89PNG\0\0\0\0\0\0\0\0")
    with desk.folder.feedback.open("a") as feedback:
        feedback.write("Here it is.\n")
    cited = finding(0, runs=[], lines=[{"path": "sources/ci.log", "first": 1}])

    assert desk.once(cited)["stop"] == "ONCE"
    assert desk.focus()["feedback"] == "Here it is."
    assert {"path": "sources/ci.log", "why": "new"} in desk.focus()["files"]
    assert any("ci.png" in line for line in desk.said)
    assert "ci.log:1" in desk.notes("auth")[0]["text"]
    assert not list(desk.folder.staged_sources.iterdir())
    assert "Here it is" not in desk.folder.feedback.read_text()


def test_say_so_and_old_evidence_give_diminishing_returns(desk):
    reworded = finding(0, text="The fixture leaks a frozen date between modules.")
    report = desk.study(learned(finding(0)), learned(confidence=100), learned(reworded))
    assert (report["stop"], len(report["rounds"])) == ("DIMINISHING_RETURNS", 3)
    assert desk.topic().confidence == 10


def test_domain_restructure(desk):
    new = [{"name": f"../Topic {n}", "priority": "LOW"} for n in range(4)]
    report = desk.study(learned(finding(0), new_topics=new))
    assert report["stop"] == "DOMAIN_RESTRUCTURE"
    assert report["topics"][-1] == {
        "name": "topic-3",
        "priority": "LOW",
        "before": None,
        "after": 0,
    }


def test_token_budget(desk):
    desk.configure(token_budget=2 * 50_001)
    spent = {"usage": {"input_tokens": 49_000, "output_tokens": 1000}, "cost_usd": 0.25}
    steps = ({"answer": {"result": learned(finding(n))["answer"]} | spent} for n in range(5))
    drafted = {"answer": {"topics": [], "usage": {"total_tokens": 1}}}
    report = desk.study(*steps, synthesizer=[drafted] * 5)
    assert (report["stop"], len(report["rounds"])) == ("TOKEN_BUDGET", 2)
    assert report["usage"]["cost_usd"] == 0.5


def test_an_edit_made_while_the_agent_works_is_kept(desk):
    edit = {"append": [str(desk.folder.plan), "\nMy own *prose*.\n\n## css\nPriority: low\n"]}
    desk.study(learned(finding(0)) | edit, once=True)
    assert desk.folder.plan.read_text().endswith(edit["append"][1])
    assert desk.topic().confidence == 10


def test_a_failed_round_is_resumed_from_where_it_failed(desk):
    limited = {"stderr": "Error: 429 Too Many Requests", "code": 1}
    report = desk.study(learned(finding(0)), synthesizer=[limited])
    assert (report["stop"], report["failure"]) == ("FAILED", "rate limit")
    assert (status(desk)["status"], desk.topic().confidence) == ("failed", 0)

    assert desk.study(once=True)["rounds"] == report["rounds"]
    assert (len(desk.calls("learner")), desk.topic().confidence) == (1, 10)


def test_ctrl_c_ends_the_agent_and_the_round_resumes(desk):
    desk.script(learned(finding(0)), synthesizer=[{"hang": True}])
    process, pids = desk.start("study")
    with pytest.raises(LoopdError, match="Another `loopd study`"):
        desk.study()
    process.send_signal(signal.SIGINT)

    assert "resume" in process.communicate()[0]
    assert (process.returncode, status(desk)["status"]) == (130, "interrupted")
    desk.wait_for_the_end_of(pids)
    desk.study(once=True)
    assert (len(desk.calls("learner")), desk.topic().confidence) == (1, 10)
    assert [path.name[:3] for path in desk.folder.rounds.iterdir()] == ["001"]


def test_sigkill_orphans_no_agent_and_loses_no_feedback(desk):
    desk.folder.staging.mkdir(parents=True)
    desk.folder.feedback.write_text("Look at the clock.", encoding="utf-16")
    desk.script({"hang": True})
    process, pids = desk.start("study")
    process.kill()
    process.communicate()

    desk.wait_for_the_end_of(pids)
    desk.once(finding(0))
    assert desk.focus()["feedback"] == "Look at the clock."


def test_the_agent_gets_no_secret_and_nothing_from_outside(desk):
    desk.write(".gitignore", "ignored.py\n")
    for name in ("ignored.py", ".env", "keys/auth.pem", "credentials.json", "sub/CLAUDE.md"):
        desk.write(name, "auth hidden\n")
    desk.write("auth.bin", "auth hidden\0\0\0")
    desk.write("huge.txt", "auth hidden\n" * 30_000)
    desk.write("settings.py", 'password = "hidden-hunter2-9x"\n')
    (desk.root / "outside.txt").write_text("auth hidden\n")
    (desk.repository / "link.txt").symlink_to(desk.root / "outside.txt")
    desk.once()

    given = [file["path"] for file in desk.focus()["files"]]
    assert given == ["files/shop/auth/clock.py", "files/shop/settings.py"]
    files = [path for path in Path(desk.calls()[0]["input"]).rglob("*") if path.is_file()]
    assert not any("hidden" in path.read_text() for path in files)


def test_later_rounds_get_the_new_the_changed_and_the_relevant_by_hash(desk):
    (desk.repository / ".git").rename(desk.root / "no-longer-a-repository")
    for name, text in {".gitignore": "*.log", "a.log": "a", "a.py": "a", "b.py": "b"}.items():
        desk.write(name, text)
    desk.once()
    for name, text in {"a.py": "a", "b.py": "B", "c.py": "c", "a.log": "auth"}.items():
        desk.write(name, text)
    desk.once()
    given = {
        file["path"].removeprefix("files/shop/"): file["why"] for file in desk.focus()["files"]
    }
    assert given == {"b.py": "changed", "c.py": "new", "auth/clock.py": "relevant"}


def test_the_daemon_studies_weekly_only_if_asked(desk):
    def due():
        return not next(j for j in jobs_of(desk.engine()) if j.name == "study").seconds_until_due()

    assert not due()
    desk.configure(weekly=True)
    desk.script(learned(finding(0, lines=[{"path": "auth/clock.py", "first": 3}])))
    assert due()
    loopd = desk.loopd.start()
    loopd.wait_until(desk.folder.feedback.exists, "the round end")
    assert "CLOCK_0" in loopd.brief("shop")
    assert not due()

    desk.write("auth/clock.py", "import time\n\nSKEW = 0\n")
    loopd.wait_until(lambda: "CLOCK_0" not in loopd.brief("shop"), "the finding drop out")


def test_the_manuals_answers_make_a_round(desk):
    manual = (ROOT / "docs/reference/workflows.md").read_text()
    manual = manual.partition("## A round of study")[2].replace("e713d3713cd67ccb", "auth-0")
    learner, synthesizer = re.findall(r"```json\n(.*?)```", manual, re.DOTALL)
    desk.study({"stdout": learner}, synthesizer=[{"stdout": synthesizer}], once=True)
    assert "`auth/clock.py:1-3`" in desk.notes()[0]["text"]
    assert "The clock is frozen." in desk.folder.draft("auth").read_text()
