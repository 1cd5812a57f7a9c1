"""The briefs made from two small projects' real logs do not get worse."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.driving import SHARED, needs_shared

# In percent. Raise these when the scores rise.
LEAST = {
    "cee": {"known": 91, "brief": 100, "told": 68, "on key": 100},
    "git-sync": {"known": 69, "brief": 88, "told": 95, "on key": 88},
}
MOST = {"junk": 0, "junk in list": 0}


@needs_shared
@pytest.mark.parametrize("project", LEAST)
def test_the_scores_have_not_fallen(project):
    scorer, key = SHARED / "score_logs.py", SHARED / f"logs/{project}.key.json"
    command = [sys.executable, scorer, key, "--loopd", Path(sys.executable).with_name("loopd")]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    measures = re.findall(r"(\w[a-z ]*) (\d+)%", report.splitlines()[-1].removeprefix("all"))
    scores = {measure: int(share) for measure, share in measures}
    assert all(scores[measure] >= least for measure, least in LEAST[project].items()), scores
    assert all(scores[measure] <= most for measure, most in MOST.items()), scores
