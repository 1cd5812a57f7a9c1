"""The demo and the wheel: the two ways in which a newcomer first meets loopd."""

import subprocess
import sys
import zipfile

import pytest

from tests.driving import ROOT


@pytest.fixture
def demo(loopd, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def demo(source):
        command = [sys.executable, ROOT / "scripts/demo.py", source]
        env = loopd.env | {"TMPDIR": str(scratch)}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    yield demo
    assert not any(scratch.iterdir())
    assert not (loopd.home / "loopd.db").exists()


def test_the_demo_prints_the_busiest_projects_brief(demo):
    done = demo(ROOT / "inbox.example")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("# shop-api: before you start\n")
    assert "## Errors you may hit" in done.stdout
    assert "tests/auth" not in done.stdout
    assert "Rejected" not in done.stderr


def test_the_demo_says_why_a_file_gave_no_runs(demo, tmp_path):
    (tmp_path / "my runs.json").write_text('{"task": "a"}')
    done = demo(tmp_path / "my runs.json")
    assert (done.returncode, done.stdout) == (1, "")
    assert "no outcome" in done.stderr


def test_the_wheel_does_the_main_job_outside_the_checkout(loopd, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    scripts = next(site.glob("*.dist-info/entry_points.txt")).read_text().splitlines()
    assert {"loop = loopd.cli.entry:main", "loopd = loopd.cli.entry:main"} <= set(scripts)
    # Without this file, the checkout's package would be found instead.
    assert (site / "loopd/__init__.py").exists()

    loopd.env["PYTHONPATH"] = str(site)
    loopd.ingest({"task": "a", "outcome": "failure", "tags": ["db"], "error": "pool exhausted"})
    assert "pool exhausted" in loopd("brief", "db").stdout
    for client in ("opencode", "pi"):
        assert "loopd.js" in loopd("setup", client, "--dry-run").stdout
