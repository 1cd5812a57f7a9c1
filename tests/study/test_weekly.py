"""When the daemon's round counts as the week's."""

import json

import pytest

from loopd.daemon.jobs import jobs_of
from tests.study.scripting import finding, learned

HOUR, WEEK = 3600, 7 * 86400
NO_SANDBOX = "bwrap: No permissions to create a new namespace"


def job_of_a_new_daemon(desk):
    return next(job for job in jobs_of(desk.engine()) if job.name == "study")


def weekly(desk, code):
    return desk.loopd("study", "--once", "--weekly", code=code).stderr


def install_client(desk, name, text):
    program = desk.root / "bin" / name
    program.parent.mkdir(exist_ok=True)
    program.write_text(text)
    program.chmod(0o755)
    desk.loopd.env["PATH"] = f"{program.parent}:{desk.loopd.env['PATH']}"
    desk.configure(agent=name, weekly=True)


def codex_output(*commands):
    items = [
        {"type": "command_execution", "aggregated_output": output, "exit_code": code}
        for output, code in commands
    ]
    items.append({"type": "agent_message", "text": '{"topics": []}'})
    return {"stdout": "\n".join(json.dumps({"type": "item.completed", "item": x}) for x in items)}


def test_a_missing_client_shows_in_status_and_the_week_stays_due(desk):
    desk.configure(agent=["no-such-client"], weekly=True)
    loopd = desk.loopd.start()
    loopd.wait_until(lambda: loopd.json("status")["problems"], "the job's failure")
    assert "'no-such-client' was not found" in loopd("status", "--check", code=1).stdout
    assert job_of_a_new_daemon(desk).seconds_until_due() == 0


def test_codex_is_not_asked_while_its_sandbox_cannot_start(desk):
    install_client(desk, "codex", f'#!/bin/sh\necho "$1" >> ~/asked\necho {NO_SANDBOX} >&2; exit 1')
    assert NO_SANDBOX in weekly(desk, code=1)
    assert (desk.root / "asked").read_text() == "sandbox\n"
    assert job_of_a_new_daemon(desk).seconds_until_due() == 0


@pytest.mark.parametrize("obstacle", ["start", "read"])
def test_a_client_that_could_not_work_is_tried_in_an_hour_or_by_the_next_daemon(desk, obstacle):
    desk.configure(weekly=True)
    desk.script(codex_output((NO_SANDBOX, 1)))
    if obstacle == "start":
        install_client(desk, "gemini", "#!/usr/bin/env no-such-node\n")
    job = job_of_a_new_daemon(desk)
    assert ("no-such-node" if obstacle == "start" else "could read nothing") in weekly(desk, code=1)
    assert job.seconds_until_due() == pytest.approx(HOUR, abs=120)
    assert job_of_a_new_daemon(desk).seconds_until_due() == 0


def test_a_sandbox_error_that_codex_only_read_about_is_no_failure(desk):
    report = desk.study(codex_output(("The rules", 0), (NO_SANDBOX, 1)), once=True)
    assert report["error"] is None


def test_failures_of_unknown_cost_are_tried_ever_less_often_until_one_succeeds(desk):
    desk.configure(weekly=True)
    desk.script(*[{"stderr": "Not signed in", "code": 1}] * 2, learned(finding(0)))
    for code, wait in (1, HOUR), (1, 2 * HOUR), (0, WEEK):
        weekly(desk, code)
        assert job_of_a_new_daemon(desk).seconds_until_due() == pytest.approx(wait, abs=120)


def test_a_failure_that_was_paid_for_waits_a_week(desk):
    desk.configure(weekly=True)
    desk.script(*[{"stdout": "No JSON here."}] * 2)
    assert "validation" in weekly(desk, code=1)
    assert job_of_a_new_daemon(desk).seconds_until_due() == pytest.approx(WEEK, abs=120)
