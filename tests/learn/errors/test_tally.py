import pytest

from loopd.learn.errors.tally import Tally, tally
from loopd.learn.errors.verdicts import is_verdict


@pytest.mark.parametrize(
    ("line", "counted"),
    [
        (" 12 pass", Tally(passed=12)),
        ("ℹ fail 0", Tally(failed=0)),
        ("passed=10 failed=2", Tally(10, 2)),
        ("10 successes / 2 failures / 1 error : 0.1 seconds", Tally(10, 3)),
        ("12 runs, 30 assertions, 0 failures, 0 errors, 1 skips", Tally(None, 0, 12, 1)),
        ("Tests Passed: 12, Failed: 0", Tally(12, 0)),
        ("Com falha: 2, Aprovado: 38, Total: 40", Tally(38, 2, 40)),
        ("失敗: 0、合格: 40、合計: 40", Tally(40, 0, 40)),
        ("== 12 skipped in 0.1s ==", Tally(skipped=12)),
        ("3 issues found.", Tally(failed=3)),
    ],
)
def test_a_summary_is_read_in_either_order(line, counted):
    assert tally(line) == counted
    assert is_verdict(line) == counted.is_red


@pytest.mark.parametrize(
    "line",
    [
        "attempt 3 failed, and will be made again",
        "Error 404 from the server",
        "12 files",
        "✓ gives up after 2 failures and 1 success",
        "failed: 10.0.0.1:80",
    ],
)
def test_a_number_beside_such_a_word_is_no_summary(line):
    assert tally(line) is None
