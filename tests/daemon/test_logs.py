import re

from tests.inbox.watching import await_log, prepare
from tests.points import Patch

JOURNAL = Patch("""
os.environ["JOURNAL_STREAM"] = "{0.st_dev}:{0.st_ino}".format(os.fstat(2))
""")


def log_of_a_reject(loopd):
    (loopd.inbox / "two\nlines.json").write_text("oops")
    await_log(loopd.start(), "rejected")
    return loopd.log().splitlines()


def test_journald_gets_one_line_an_event_with_its_level_and_no_time(loopd):
    started, rejected = log_of_a_reject(prepare(loopd, patch=JOURNAL))
    assert started.startswith("<6>started ")
    assert rejected.startswith("<4>rejected file='two_lines.json' reason='line 1:")


def test_stream_that_is_not_the_journal_gets_times_and_no_colours(loopd):
    prepare(loopd).env["JOURNAL_STREAM"] = "1:1"
    _, rejected = log_of_a_reject(loopd)
    assert re.match(r"[\d-]{10} [\d:]{8} \[warning *\] rejected +file=two_lines", rejected)
