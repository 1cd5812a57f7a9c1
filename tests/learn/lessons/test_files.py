from loopd.learn.lessons.files import file_lessons
from tests.learn.lessons.made_up_sets import makes_a_pair
from tests.making import window

OTHERS = [{"files_touched": [f"other{n}.py"]} for n in range(10)]


def touching(*files, times=1, **fields):
    return [{"files_touched": list(files)} | fields] * times


def texts(records):
    return [lesson.text for lesson in file_lessons(window(records))]


def test_files_that_change_together_are_one_line():
    records = OTHERS + touching("api.proto", "api.pb.go", "client.ts", times=5)
    assert texts(records + touching("api.pb.go")) == [
        "`api.pb.go` changed with `api.proto` and `client.ts` in 5 of 6 tasks."
    ]


def test_a_pair_belongs_to_one_project():
    others = [other | {"project": "web"} for other in OTHERS]
    pair = touching("cart.ts", "cart.css", times=2, project="web")
    elsewhere = touching("cart.ts", "cart.css", times=2, project="app")
    assert texts(others + pair + elsewhere) == []
    assert texts(others + pair + pair + elsewhere) == [
        "In web: `cart.css` changed with `cart.ts` in 4 of 4 tasks."
    ]


def test_repeats_scratch_files_and_files_of_every_run_make_no_pair():
    assert texts(OTHERS + touching("a.py", "b.py", times=6, task="the same task")) == []
    assert texts(OTHERS + touching("a.py", "reproduce_issue.py", "/tmp/x", times=6)) == []
    logged = [{"files_touched": [f"part{n % 4}.py", "CHANGELOG.md", "VERSION"]} for n in range(20)]
    assert texts(logged) == []


def test_chance_rarely_makes_a_pair():
    assert sum(map(makes_a_pair, range(200))) <= 10


def test_a_file_tied_to_failure_gives_both_groups_once():
    failures = touching("legacy.py", "legacy.h", times=7, outcome="failure")
    assert texts(OTHERS * 3 + touching("x.py", outcome="failure") + failures) == [
        "Runs that changed `legacy.h` succeeded in 0 of 7, against 30 of 31 for the rest."
    ]


def test_one_stuck_task_or_one_hard_project_ties_no_file_to_failure():
    assert texts(OTHERS * 3 + touching("a.py", times=7, outcome="failure", task="stuck")) == []
    assert texts(OTHERS * 3 + touching("a.py", times=9, outcome="failure", project="hard")) == []


def test_a_test_that_changes_with_its_source_and_the_usual_size_of_a_run_are_not_said():
    assert texts(OTHERS + touching("cart.ts", "cart.test.ts", times=6, duration_seconds=90)) == []


def test_one_sessions_runs_make_no_pair():
    assert texts(OTHERS + touching("api.proto", "client.ts", times=6, session="one")) == []


def test_files_of_one_stretch_of_a_persons_work_make_no_pair():
    def pair(days):
        when = (f"2026-02-{1 + n * days:02}T10:00:00Z" for n in range(6))
        files = {"files_touched": ["api.proto", "client.ts"]}
        return [files | {"session": f"s{n}", "timestamp": at} for n, at in enumerate(when)]

    assert texts(OTHERS + pair(days=1)) == []
    assert len(texts(OTHERS + pair(days=3))) == 1
