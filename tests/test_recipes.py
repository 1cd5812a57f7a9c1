"""Runs the commands for containers and CI in docs/connect-by-file.md."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from tests.driving import ROOT, Loopd

PAGE = (ROOT / "docs/connect-by-file.md").read_text()
BLOCKS = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
SHARE, DOCKER_RUN, IN_CONTAINER, COPY_BRIEF, JOB, PACK, INGEST = BLOCKS
HOST_USER = 4141


def can_be_other_users():
    if os.geteuid() or not (shutil.which("setpriv") and shutil.which("unshare")):
        return False
    return not subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode


def shell(script, env, cwd="/", under=()):
    command = [*under, "sh", "-ec", script]
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_user(user, groups, mounts):
    """A prefix for a command. `mounts` are (source, place under /mnt, options), seen only by it."""
    steps = ["mount -t tmpfs -o mode=755 none /mnt", "umask 022"]
    for source, place, *options in mounts:
        bind = ["mount", "-o", ",".join(["bind", *options]), str(source), place]
        steps += [f"mkdir -p {place}", shlex.join(bind)]
    steps += ["umask 077", f'exec setpriv --reuid {user} --regid {user} --groups {groups} "$@"']
    return ["unshare", "-m", "sh", "-ec", "\n".join(steps), "sh"]


@pytest.fixture
def host():
    """loopd under a user who is not root, and so gets no lease on another's file."""
    with tempfile.TemporaryDirectory() as folder:
        loopd = Loopd(Path(folder, ".loop"))
        (loopd.home / "config.toml").write_text("quiet_seconds = 1\n")
        for path in (Path(folder), *Path(folder).rglob("*")):
            os.chown(path, HOST_USER, HOST_USER)
        # This Python and the checkout may lie in a folder that only root can enter.
        mounts = [
            (sys.base_prefix, "/mnt/python", "ro"),
            (sysconfig.get_path("purelib"), "/mnt/packages", "ro"),
            (ROOT / "loopd", "/mnt/source/loopd", "ro"),
        ]
        loopd.under = as_user(HOST_USER, HOST_USER, mounts)
        loopd.program = [f"/mnt/python/bin/python{sysconfig.get_python_version()}", "-m", "loopd"]
        loopd.command = [*loopd.under, *loopd.program]
        loopd.env |= {"PYTHONPATH": "/mnt/source:/mnt/packages"}
        loopd.env |= {"LD_LIBRARY_PATH": "/mnt/python/lib"}
        yield loopd
        loopd.kill()


@pytest.mark.skipif(not can_be_other_users(), reason="needs root, setpriv and mount namespaces")
def test_a_container_with_another_user_id_reads_briefs_and_drops_runs(host):
    stand_ins = f'loopd() {{ {shlex.join(host.program)} "$@"; }}; docker() {{ echo "$@"; }}\n'
    shell(stand_ins + SHARE, host.env, under=host.under)
    flags = shell(stand_ins + DOCKER_RUN, host.env, under=host.under)
    container = as_user(
        re.search(r"--user (\d+)", flags)[1],
        re.search(r"--group-add (\d+)", flags)[1],
        [volume.split(":") for volume in re.findall(r"-v (\S+)", flags)],
    )
    bare = {"PATH": os.defpath}
    host.start()

    assert "Start the database" not in shell(IN_CONTAINER, bare, under=container)
    host.wait_until(lambda: host.brief("shop-api"), "the project's brief")
    assert "Start the database" in shell(IN_CONTAINER, bare, under=container)
    host.wait_until(lambda: not any(host.inbox.iterdir()), "the drops removed")
    assert host.tasks() == ["Fix the login test"] * 2
    assert "2 runs" in shell("cat /mnt/loop/briefs/shop-api.md", bare, under=container)

    shell(
        "if ls /mnt/loop/inbox || touch /mnt/loop/briefs/x; then exit 1; fi", bare, "/", container
    )
    files = [path for path in host.home.rglob("*") if path.is_file() and path.suffix != ".toml"]
    assert {path.parent.name for path in files if path.stat().st_mode & 0o077} == {"briefs"}


def test_a_ci_job_reads_a_brief_and_its_artifact_is_safe_to_ingest_twice(loopd, tmp_path):
    program = f'#!/bin/sh\nexec {shlex.join(loopd.command)} "$@"\n'
    (tmp_path / "loopd").write_text(program)
    (tmp_path / "loopd").chmod(0o700)
    host = loopd.env | {"PATH": f"{tmp_path}:{os.defpath}"}
    (job := tmp_path / "job").mkdir()
    loopd("note", "Mind the lockfile.", "--tags", "shop-api")

    shell(COPY_BRIEF, host, job)
    assert "Mind the lockfile." in shell(JOB + PACK, {"PATH": os.defpath}, job)
    said = []
    for download in (tmp_path / "first", tmp_path / "second"):
        download.mkdir()
        (download / "drops.tar").write_bytes((job / "drops.tar").read_bytes())
        said.append(shell(INGEST, host, download).partition(": ")[2])
    assert said == ["stored\n", "already stored\n"]
    loopd("rebuild")
    assert loopd.tasks() == [json.loads((job / "drops/run.json").read_text())["task"]]
