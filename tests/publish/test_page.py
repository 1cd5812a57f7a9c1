import re
from datetime import timedelta
from xml.etree import ElementTree

import pytest

from loopd.learn.lessons.cures import Cure
from loopd.learn.lessons.evidence import evidence_of
from loopd.learn.lessons.kinds import scope_of
from loopd.learn.lessons.pitfalls import Pitfall
from loopd.learn.stats.shares import Share
from loopd.learn.stats.totals import Totals
from loopd.publish.chart import sparkline
from loopd.publish.page import Overview, write_page
from tests.driving import ROOT
from tests.making import START, dated, window

PSYCOPG = {"outcome": "failure", "error_message": "ModuleNotFoundError: No module named 'psycopg'"}


def page(loopd):
    return (loopd.home / "LEARNINGS.md").read_text()


def headings(text):
    return re.findall("^## (.*)", text, re.MULTILINE)


def test_empty_sections_are_left_out(loopd):
    loopd("init")
    assert "No runs yet." in page(loopd)
    assert headings(page(loopd)) == ["loopd's health"]

    loopd.ingest(*dated([{"outcome": "unknown", "tests_passed": True}]))
    assert "1 run since 2026-03-02, no outcome known." in page(loopd)
    assert "**Too early to say" in page(loopd)
    assert "| This week | 2026-03-02 | 1 | – | 0% |" in page(loopd)
    assert headings(page(loopd)) == ["Is it getting better?", "loopd's health"]
    assert not (loopd.home / "reports" / "trend.svg").exists()


def test_the_examples_make_a_short_page_whose_links_work(loopd):
    loopd("ingest", *sorted((ROOT / "inbox.example").glob("*.json*")))
    text = page(loopd)
    assert "46 runs since 2026-01-05, 74% succeeded." in text
    assert "**No clear change**" in text
    assert "**Set it up once.** Agents run `docker compose up -d db`" in text
    assert len(text.splitlines()) < 90
    links = re.findall(r"\]\((.*?)\)", text)
    assert len(links) == 11
    assert all((loopd.home / link).is_file() for link in links)
    chart = ElementTree.parse(loopd.home / links[0])
    assert len(chart.findall(".//{*}circle")) == 2 * 6


def test_fewer_known_errors_read_as_better_and_older_runs_are_counted_in(loopd):
    before = dated([PSYCOPG, {}] * 20)
    now = dated([PSYCOPG] + [{}] * 39, start=START + timedelta(days=14))
    loopd.ingest(*now)
    assert "| 40 | 98% | 0% |" in page(loopd)

    loopd.ingest(*before)
    assert "| This week | 2026-03-11 to 2026-03-17 | 40 | 98% | 2% |" in page(loopd)
    assert "**Better.** Success rose from 50% (20 of 40) to 98% (39 of 40)." in page(loopd)
    assert "a known error fell from 48% (19 of 40) to 2% (1 of 40)." in page(loopd)
    assert "Came back: `ModuleNotFoundError: No module named 'psycopg'` (1 run this" in page(loopd)


def test_fewer_known_errors_with_less_success_are_not_called_better(loopd):
    before = dated([PSYCOPG | {"outcome": "success"}] * 20)
    loopd.ingest(*before, *dated([{"outcome": "failure"}] * 3 + [{}] * 17, START + timedelta(45)))
    assert "**Mixed.** The share of runs that hit a known error fell from 95%" in page(loopd)
    assert "Success fell, but that could be chance." in page(loopd)


def test_a_tag_stays_text_in_its_cell(loopd):
    loopd.ingest(*dated([{"tags": ["a|b](x) <i>"]}]))
    row = r"| [a\|b\](x) \<i>](briefs/a%257Cb%5D%28x%29%20%253Ci%253E.md) | 1 | 100% |"
    assert row in page(loopd)


def test_a_reject_is_named_with_its_reason(loopd):
    loopd.drop({"outcome": "success"}, "no-task.json")
    loopd("run", "--once")
    assert re.search(r"^- `no-task.json`: .*task", page(loopd), re.MULTILINE)


def test_only_what_a_person_can_mend_is_to_be_fixed_for_good():
    runs = tuple(window([{}] * 4))
    start = Cure("make db", "first `make db`", 4, 4, True)
    flag = Cure("--no-cache", "add `--no-cache`", 4, 4, False)
    pitfalls = [
        Pitfall("a", evidence_of(runs), "refused", True, cost=9, cure=start),
        Pitfall("b", evidence_of(runs), "no database", True, cost=8, cure=start),
        Pitfall("c", evidence_of(runs), "rg: command not found", True, cost=7),
        Pitfall(
            "d",
            evidence_of(runs),
            "stale cache",
            True,
            cost=6,
            cure=flag,
            warned=9,
            warned_in_vain=1,
        ),
        Pitfall(
            "e", evidence_of(runs), "bad lock", True, cost=5, cure=flag, warned=5, warned_in_vain=3
        ),
    ]
    text = write_page(
        Overview(
            Totals(4, 4),
            scope_of(runs).activity.setting,
            None,
            False,
            pitfalls,
            [],
            {},
            0,
            {},
            {},
            0,
            [],
        )
    )
    assert text.split("## Fix for good\n\n")[1].split("\n\n")[0].splitlines() == [
        "- **Set it up once.** Agents run `make db` to get past `refused` (4 runs). [a]",
        "- **Install it, or put it on the PATH.** `rg: command not found` (4 runs). [c]",
        "- **The brief is not enough.** `bad lock` came back in 3 of the 5 runs that had been "
        "warned of it. [e]",
    ]


def test_a_sparkline_tells_no_runs_from_no_successes():
    assert sparkline([Share(0, 3), Share(), Share(4, 7), Share(2, 2)]) == "▁·▅█"


@pytest.mark.parametrize("later_agent", ["claude", "codex"])
def test_a_trend_that_came_with_another_agent_says_so(loopd, later_agent):
    before = dated([{"outcome": "failure", "agent": "claude"}] * 20)
    after = dated([{"agent": later_agent}] * 20, start=START + timedelta(days=10))
    loopd.ingest(*before, *after)
    assert "**Better.** Success rose from 0% (0 of 20)" in page(loopd)
    assert ("agent claude went from 100% to 0%" in page(loopd)) == (later_agent == "codex")
