from tests.making import dated

RUNS = dated([{"duration_seconds": 900, "lint_passed": False}, {"tags": ["db"]}, {"tags": ["db"]}])


def frequencies(loopd, *options):
    return {pattern["name"]: pattern["frequency"] for pattern in loopd.json("patterns", *options)}


def test_built_in_patterns_are_listed_once_they_match(loopd):
    assert loopd.json("patterns") == []
    loopd.ingest(*RUNS)
    assert loopd.json("patterns")[1] == {
        "id": "pat-lint-failed",
        "name": "lint-failed",
        "description": "Ended with failing lint",
        "category": "code",
        "impact": "medium",
        "outcome_correlation": "partial",
        "frequency": 1,
        "first_seen": "2026-03-02T00:00:00Z",
        "last_seen": "2026-03-02T00:00:00Z",
        "created_at": "2026-03-02T00:00:00Z",
        "success_rate": 1.0,
        "active": True,
        "when": [],
    }
    line = loopd("patterns").stdout.splitlines()[2]
    assert " ".join(line.split()) == "lint-failed 1 100% medium 2026-03-02 Ended with failing lint"
    (loopd.home / "config.toml").write_text("recent_runs = 10\n")
    loopd.ingest(*[{"task": f"later {n}", "outcome": "success"} for n in range(10)])
    assert frequencies(loopd, "--active") == {"tests-not-run": 13}


def test_a_custom_pattern_covers_past_and_later_runs_and_can_be_replaced(loopd):
    loopd.ingest(*RUNS)
    added = loopd.json("patterns", "add", "mine", "--when", "tags has db", "--impact", "high")
    assert (added["frequency"], added["impact"], added["when"]) == (2, "high", ["tags has db"])
    loopd.ingest({"task": "later", "outcome": "success", "tags": ["db"]})
    assert frequencies(loopd)["mine"] == 3

    done = loopd("patterns", "add", "mine", "--when", "duration_seconds > 600")
    assert done.stderr == "Added mine, which matches 1 run so far.\n"
    loopd("rebuild")
    assert frequencies(loopd)["mine"] == 1


def test_a_built_in_name_or_a_faulty_condition_is_refused(loopd):
    refused = loopd("patterns", "add", "scope-creep", "--when", "tags has db", code=1)
    assert "scope-creep is a built-in pattern" in refused.stderr
    assert "takes a number" in loopd("patterns", "add", "a", "--when", "tags > x", code=1).stderr
    assert loopd.json("patterns") == []


def test_a_pattern_may_be_dropped_but_cannot_replace_a_built_in_one(loopd):
    dropped = {"loopd": "pattern", "when": ["tags has auth"]}
    loopd.ingest(*RUNS, dropped | {"name": "lint-failed"}, dropped | {"name": "unseen"})
    assert frequencies(loopd) == {"tests-not-run": 3, "lint-failed": 1, "unseen": 0}
