from datetime import datetime

import pytest

from loopd.record.names import project_name, relative_path, tag_name
from loopd.record.text import clean_text
from loopd.record.times import read_duration, read_time
from loopd.record.values import read_tags


def test_terminal_escapes_and_controls_go():
    text = "\x1b[1;31mred\x1b[0m\x00\r\n\t\x1b]8;;http://x\x07é\x1b]8;;\x1b\\\x1b(B"
    assert clean_text(text) == "red\n\té"


@pytest.mark.parametrize(
    "value", ["Auth, DB", ["auth", " db ", "AUTH", None], "#auth #db", '["auth","db"]', ["auth;db"]]
)
def test_tags_in_any_shape(value):
    assert read_tags(value) == ("auth", "db")


def test_tag_names():
    assert tag_name("  Cafe\u0301 ") == "café"
    assert tag_name("x" * 200) == "x" * 80
    assert tag_name(" \n") == ""
    assert read_tags("C#, N/A") == ("c#",)


@pytest.mark.parametrize(
    "text",
    [
        "Shop",
        "acme/shop",
        "https://github.com/acme/shop.git/",
        "https://github.com/acme/shop/pull/12",
        "https://gitlab.com/acme/team/shop/-/tree/main",
        "git@github.com:acme/shop.git",
        "git@host:shop.git",
        "/home/me/shop/",
        "/home/me/shop/.git",
        "C:\\code\\Shop",
    ],
)
def test_a_project_is_the_repository_name(text):
    assert project_name(text) == "shop"


@pytest.mark.parametrize(
    ("path", "root", "expected"),
    [
        ("./a//b.py", "", "a/b.py"),
        ("C:\\code\\Django\\a\\b.py", "", "a/b.py"),
        ("django/db/x.py", "", "django/db/x.py"),
        ("/code/django/django/django/x.py", "", "/code/django/django/django/x.py"),
        ("/code/django/django/django/x.py", "/code/django/django/", "django/x.py"),
        ("/lib/site-packages/django/x.py", "", "/lib/site-packages/django/x.py"),
    ],
)
def test_files_are_relative_only_where_that_is_plain(path, root, expected):
    assert relative_path(path, project="django", root=root) == expected


@pytest.mark.parametrize(
    "value",
    [
        "2025-03-05T10:00:00Z",
        "2025-03-05 11:00",
        "2025/03/05 11:00",
        "20250305110000",
        "Wed Mar  5 10:00:00 UTC 2025",
        "Wed Mar 05 2025 12:00:00 GMT+0200 (Eastern European Standard Time)",
        "March 5, 2025 2:00 AM PST",
        1741168800,
        "1741168800",
        1741168800000,
    ],
)
def test_times(value):
    assert read_time(value, utc_offset=3600) == datetime.fromisoformat("2025-03-05T10:00Z")


@pytest.mark.parametrize(
    "value",
    [
        *("01/02/2024", "March 5", "March 2025", "10:30", "Monday 2025", "2025", "yesterday"),
        *("0001-01-01", "9999-12-31", "5 March 2025 10:00 IST", 0, -5, True, 1e300, [], None),
    ],
)
def test_times_that_would_be_guesses(value):
    assert read_time(value, utc_offset=3600) is None


def test_a_date_with_one_reading_is_understood():
    assert read_time("25/02/2024", utc_offset=0) == read_time("02/25/2024", utc_offset=0)
    assert read_time("25/02/2024", utc_offset=0).date().isoformat() == "2024-02-25"


@pytest.mark.parametrize(
    "value", [330, 330.2, "330", "5m 30s", "5.5 minutes", "PT5M30S", "0:05:30", {"ms": 330000}]
)
def test_durations(value):
    assert read_duration(value) == 330


@pytest.mark.parametrize("value", [-1, "-5s", 2**31, True, "5:30", "a while", "5 months"])
def test_durations_that_are_left_out(value):
    assert read_duration(value) is None
