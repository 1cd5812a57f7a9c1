"""`loopd distill`, with a scripted agent in the model's place."""

import json
import sys
from pathlib import Path

import pytest

from loopd.engine.analysis.weekly_study import seconds_until_distill
from tests.making import dated
from tests.talking import DRAFTS, files_with, sessions

RULE = {"text": "Open pull requests as drafts.", "quotes": list(DRAFTS[:2])}
CENTS = {"text": "Store money in cents.", "quotes": ["money goes in cents"]}


@pytest.fixture
def desk(bare_desk):
    bare_desk.loopd.ingest(*sessions(*DRAFTS, "no, money goes in cents here"))
    return bare_desk


def distill(desk, *rules, fixes=(), code=0):
    desk.script(distill=[{"answer": {"rules": rules, "fixes": fixes}}])
    return desk.loopd.json("distill", "shop", code=code)


def sent(desk):
    return {path.name: path.read_text() for path in Path(desk.calls()[-1]["input"]).iterdir()}


def waiting(desk):
    return [each["wording"] for each in desk.loopd.json("lesson", "list", "shop", "--proposed")]


def test_a_rule_with_quotes_from_two_sessions_takes_the_counted_ones_place(desk):
    [proposal] = distill(desk, RULE)["proposed"]
    assert proposal["text"] == f'"{RULE["text"]}" (model-written, said in 2 sessions)'
    assert waiting(desk) == [RULE["text"]]
    assert "draft" not in desk.loopd.brief("shop") + desk.loopd("export").stdout
    desk.loopd("rebuild")
    desk.loopd("lesson", "accept", proposal["id"])
    assert RULE["text"] in desk.loopd.brief("shop")


@pytest.mark.parametrize(
    ("quotes", "misquotes"),
    [([DRAFTS[1], "always use drafts"], 1), ([DRAFTS[1], "should be a draft"], 0), (["PR", ""], 2)],
)
def test_a_rule_without_them_is_not_proposed(desk, quotes, misquotes):
    report = distill(desk, RULE | {"quotes": quotes})
    assert (report["proposed"], report["misquotes"]) == ([], misquotes)


def test_a_dry_run_shows_what_a_run_then_sends_with_no_secret_in_it(desk):
    token = "ghp_" + "aB3dE6gH9" * 4
    desk.loopd.ingest(*sessions(f"log in with {token} from /home/maria/keys as usual", first=4))
    preview, shown = (
        desk.loopd.json("distill", "--dry-run"),
        desk.loopd("distill", "--dry-run").stdout,
    )
    assert (desk.calls(), desk.home.study.exists()) == ([], False)
    assert all(text in shown for text in (DRAFTS[0], "as usual", "scripted_agent.py", "tokens"))
    assert token not in shown
    assert "maria" not in shown
    distill(desk)
    assert [part["files"] for part in preview["parts"]] == [sent(desk)]


def test_an_answer_is_sent_with_its_question_and_a_refusal_with_no_value_of_its_call(desk):
    [run] = sessions("thanks", first=4)
    call = {"tool": "bash", "input": "unzip -P swordfish a.zip"}
    run["messages"] = [
        {"who": "person", "kind": "answer", "text": "the small one", "about": "Which of the two?"},
        {"who": "person", "kind": "refusal", "text": "leave archives alone", "call": call},
    ]
    desk.loopd.ingest(run)
    shown = desk.loopd("distill", "--dry-run").stdout
    assert "- answers (Which of the two?): the small one" in shown
    assert "- interrupts (unzip -P … a.zip): leave archives alone" in shown


def test_a_later_run_sends_what_is_new_and_completes_what_was_heard_once(desk):
    distill(desk, RULE, CENTS)
    assert distill(desk)["parts"] == 0
    desk.loopd.ingest(*sessions("floats again? integers for prices", first=4))
    [part] = desk.loopd.json("distill", "--dry-run")["parts"]
    known, said = part["files"]["rules-so-far.md"], part["files"]["said-1.md"]
    assert RULE["text"] in known
    assert "draft" not in said
    name = known.partition("## Heard once\n- [")[2][:6]
    [proposal] = distill(desk, CENTS | {"id": name, "quotes": ["integers for prices"]})["proposed"]
    assert (proposal["id"], proposal["sessions"]) == (name, 2)


def test_what_was_dismissed_is_not_proposed_again_and_a_personal_rule_is_not_sent(desk):
    desk.loopd("lesson", "dismiss", distill(desk, RULE)["proposed"][0]["id"])
    desk.loopd.ingest(
        {"loopd": "rule", "text": "Call me Captain.", "project": "shop", "personal": True}
    )
    desk.loopd.ingest(*sessions(*DRAFTS, first=4))
    again = (
        RULE | {"text": "Always open a pull request as a draft"},
        RULE | {"text": "Draft mode."},
    )
    assert distill(desk, *again)["proposed"] == waiting(desk) == []
    assert "## Dismissed" in sent(desk)["rules-so-far.md"]
    assert "Captain" not in str(sent(desk))


def test_a_long_history_goes_in_parts_within_the_budget(desk):
    desk.loopd.ingest(
        *sessions(*(f"remark {n}: " + "so on and forth " * 40 for n in range(20)), first=4)
    )
    desk.configure(token_budget=5000)
    desk.script(distill=[{"answer": {"rules": []}}] * 9)
    shown = [x for x in desk.loopd.json("distill", "--dry-run")["parts"] if x["within_budget"]]
    first = desk.loopd.json("distill")
    assert first["parts"] == len(shown) > 0
    assert first["parts_left"]
    assert first["usage"]["tokens"] <= 5000
    assert "remark 19" not in desk.loopd("distill", "--dry-run").stdout
    desk.configure(token_budget=0)
    assert desk.loopd.json("distill")["parts_left"] == 0
    assert DRAFTS[0] in str(sent(desk))


def test_a_part_that_failed_is_sent_again(desk):
    desk.script(distill=[{"stderr": "429 rate limit", "stdout": "", "code": 1}])
    assert "rate limit" in desk.loopd("distill", code=1).stderr
    assert len(distill(desk, RULE)["proposed"]) == 1


def test_an_error_with_no_cure_gets_a_fix_that_quotes_what_was_done(desk):
    error = "ConnectionError: queue broker is unreachable"
    runs = [
        {
            "project": "shop",
            "actions": [
                {"tool": "bash", "input": "python worker.py", "ok": False, "output": error},
                {"tool": "bash", "input": f"./tools/broker-{n} up", "ok": True},
            ],
        }
        for n in range(4)
    ]
    desk.loopd.ingest(*dated(runs))
    errors = desk.loopd.json("distill", "--dry-run")["parts"][0]["files"]["errors.md"]
    fix = {"id": errors.partition("[")[2][:6], "text": "Start the broker."}
    fixes = [
        fix | {"quotes": ["./tools/broker-3 up"]},
        fix | {"text": "Pray.", "quotes": ["a b c"]},
    ]
    [proposal] = distill(desk, fixes=fixes)["proposed"]
    assert (proposal["for"], proposal["error"]) == (fix["id"], error)
    accepted = desk.loopd.json("lesson", "accept", proposal["id"], "--text", "Bring it up first.")
    assert "Bring it up first." in desk.loopd.brief("shop")
    assert "Bring it up first." in desk.loopd("show", accepted["id"]).stdout
    assert "Start the broker." not in desk.loopd("export").stdout
    assert "Start the broker." not in waiting(desk)


def test_with_no_config_it_offers_a_client_that_is_installed(desk, tmp_path):
    desk.home.config.unlink()
    desk.loopd.env["PATH"] = str(folder := tmp_path / "bin")
    assert "Install one" in desk.loopd("distill", code=1).stderr
    folder.mkdir()
    (folder / "codex").write_text(f"#!{sys.executable}\nprint({json.dumps({'rules': [RULE]})!r})")
    (folder / "codex").chmod(0o755)
    assert "--agent codex" in desk.loopd("distill", code=1).stderr
    assert not desk.home.study.exists()
    assert RULE["text"] in desk.loopd("distill", "--agent", "codex").stdout


def test_the_daemon_sends_nothing_unless_the_config_says_so(desk):
    desk.script(distill=[{"answer": {"rules": []}}])
    assert seconds_until_distill(desk.engine()) > 0
    desk.configure(distill_weekly=True)
    assert seconds_until_distill(desk.engine()) == 0
    desk.loopd("distill", "--weekly")
    assert seconds_until_distill(desk.engine()) > 0
    desk.loopd.ingest(*sessions("one more remark", first=4))
    desk.configure()
    desk.loopd("distill", "--weekly")
    assert len(desk.calls()) == 1


def test_forget_reaches_the_digest_the_answer_and_the_proposal(desk):
    distill(desk, RULE)
    desk.loopd("forget", "shop-1")
    assert files_with(desk.home.root, DRAFTS[1]) == files_with(desk.home.root, RULE["text"]) == []
    assert DRAFTS[0] in desk.loopd("distill", "--dry-run").stdout


def test_so_does_retention(desk):
    distill(desk, RULE)
    desk.loopd.ingest(*sessions("thanks", first=90))
    desk.configure("retain_days = 30")
    desk.loopd("analyze", "--cadence", "daily")
    assert waiting(desk) == []
    assert files_with(desk.home.root, DRAFTS[1]) == []
