from datetime import UTC, datetime

import pytest

from loopd.errors import LoopdError
from loopd.record.bounds import read_bound
from loopd.record.identity import microseconds

NOW = datetime(2026, 3, 20, 12, tzinfo=UTC)


def test_runs_are_filtered_by_tag_project_agent_and_date(loopd):
    (loopd.home / "config.toml").write_text('[aliases]\nlogin = "auth"\n')
    loopd.env["TZ"] = "JST-9"
    run = {"task": "Mend the lantern", "outcome": "success"}
    loopd.ingest(
        run | {"id": "a", "tags": ["login", "db"], "timestamp": "2021-03-02T23:30:00+09:00"},
        run | {"id": "b", "project": "auth", "timestamp": "2021-03-03T00:30:00+09:00"},
        run | {"id": "c", "tags": ["db"], "agent": "Owl", "project": "shop"},
        *(run | {"id": f"n{n}", "tags": ["shop"], "timestamp": "2022-01-01"} for n in range(600)),
    )

    def ids(*filters):
        return [run["id"] for run in loopd.json("runs", *filters)]

    assert ids("--tag", "Login") == ["a"]
    assert ids("--tags", "auth,db", "--outcome", "") == ["c", "a"]
    assert ids("--project", "acme/login") == ["b"]
    assert ids("--agent", "owl", "--since", "7d") == ["c"]
    assert ids("--until", "2021-03-02") == ["a"]
    assert ids("--since", "2021-03-03", "--until", "2021-03-03 00:30") == ["b"]
    assert len(set(ids("--tag", "shop", "--last", 0))) == 600
    assert "one time" in loopd("runs", "--since", "03/04/2026", code=1).stderr
    assert "names nothing" in loopd("runs", "--tag", "", code=1).stderr


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("7d", "2026-03-13T12:00Z"),
        ("2w", "2026-03-06T12:00Z"),
        *((text, "2025-09-20T12:00Z") for text in ("6mo", "6 Months ago", "6MO", "0.5y")),
        *((text, "2024-09-20T12:00Z") for text in ("1y6mo", "1 year and 6 months", "1.5 yrs")),
        ("1w 1d", "2026-03-12T12:00Z"),
        *((text, "2026-03-20T10:30Z") for text in ("90m", "1H30M", "90 Min", "PT90M")),
        ("90 min ago", "2026-03-20T10:30Z"),
        ("2026-03-02T14:30+02:00", "2026-03-02T12:30Z"),
        ("2 March 2026", "2026-03-02T00:00"),
        *((text, None) for text in ("7", "2026", "2026-03", "March 2", "12:30:00", "1/2/2026", "")),
    ],
)
def test_a_bound_names_one_time_or_none(text, meant):
    expected = meant and microseconds(datetime.fromisoformat(meant).astimezone())
    assert read_bound(text, NOW, last=False) == expected


@pytest.mark.parametrize("text", ["6M", "6 M ago", "~6M", "1.5M", "1Y6M", "1y6m", "6M2d", "6Ms"])
def test_an_age_that_could_be_months_or_minutes_is_refused(text):
    with pytest.raises(LoopdError, match="months or minutes"):
        read_bound(text, NOW, last=True)
