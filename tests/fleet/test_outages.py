"""A server that is away, frozen or made anew costs time, and nothing else."""

import json
import os
import signal
from contextlib import closing

import pytest
from peewee import SQL

from loopd.engine.ingest.file import ingest
from loopd.engine.ingest.once import run_once
from loopd.locks import daemon_died
from loopd.store.database import AwayError
from tests.faults.harming import await_health
from tests.inbox.watching import await_empty_inbox, await_log, numbered, run
from tests.points import Patch, after, setting
from tests.postgres import PASSWORD, Server, require_postgres


def stored(shared):
    return sorted(json.loads(record)["task"] for (record,) in shared.sql("SELECT record FROM run"))


def test_a_lesson_from_one_daemon_reaches_anothers_brief(machine, shared):
    one, other = (machine(name, shared.url).start() for name in ("one", "other"))
    for task in ("add orders", "add refunds"):
        failed = {"outcome": "failure", "error": "pool exhausted", "notes": ["Raise POOL_SIZE"]}
        one.drop(run(task, project="shop") | failed)
    other.wait_until(lambda: "(2 runs" in other.brief("shop"), "the lesson")
    assert "pool exhausted" in other.brief("shop") and "POOL_SIZE" in other.brief("shop")
    assert not any((other.home / "archive").iterdir())


def test_while_it_is_away_all_waits_and_status_says_why(machine, open_home, shared):
    before = open_home("home")
    before.ingest(run("before", tags="db"))
    brief = before.briefs()["db"]
    shared.shut()
    home = machine("home", shared.url).start()
    await_log(home, "cannot be used")
    home.drop(run("dropped", tags="db"))
    assert before.ingest(run("piped", tags="db")) == ["waiting"]
    home("note", "Seed the pool", "--tags", "db")
    assert home("brief", "db").stdout == brief
    state = home.json("status", "--check", code=1)
    assert state["daemon"]["running"] and state["backlog"] == 3 and state["total_runs"] is None
    (problem,) = state["problems"]
    assert "not currently accepting connections" in problem and "drops wait" in problem

    shared.reopen()
    home.wait_until(lambda: "3 runs" in home.brief("db") and "Seed" in home.brief("db"), "it all")
    assert stored(shared) == ["before", "dropped", "piped"]
    await_health(home)
    assert shared.name in home.log() and PASSWORD[:8] not in home.log() + json.dumps(state)
    assert before.files_with(PASSWORD[:8]) == ["config.toml"]


def test_a_run_once_that_finds_it_away_is_not_taken_for_a_daemon_that_died(open_home, shared):
    home = open_home("home")
    shared.shut()
    with pytest.raises(AwayError):
        run_once(home.engine, stopping=lambda: False)
    assert not daemon_died(home.home)


def test_a_drop_that_waits_reaches_a_daemon_that_was_never_cut_off(
    machine, open_home, shared, tmp_path
):
    daemon = machine("home", shared.url).start()
    daemon.wait_until(daemon.brief, "the first brief")
    home, drop = open_home("home"), tmp_path / "runs.jsonl"
    drop.write_text(f"{json.dumps(run('first'))}\n{json.dumps(run('second'))}")

    def statuses():
        with drop.open("rb") as source:
            return [taken.status for taken in ingest(home.engine, source, drop.name).taken]

    with pytest.raises(AwayError):
        home.db.run(SQL("SELECT pg_terminate_backend(pg_backend_pid())"))
    assert statuses() == statuses() == ["waiting"]
    await_empty_inbox(daemon)
    home.db.close()
    assert stored(shared) == ["first", "second"] and statuses() == ["already stored"] * 2


@pytest.mark.parametrize("loss", ["made anew", "restored from a backup"])
def test_a_daemon_fills_a_database_that_has_lost_its_runs(machine, open_home, shared, loss):
    open_home("home").db.close()
    backup = f"{shared.name}_backup"
    shared.server.sql("postgres", f"CREATE DATABASE {backup} TEMPLATE {shared.name} OWNER loopd")
    home = machine("home", shared.url).start()
    home.drop(run("before"))
    await_empty_inbox(home)
    if loss == "made anew":
        shared.make_anew()
    else:
        shared.drop()
        shared.server.sql("postgres", f"ALTER DATABASE {backup} RENAME TO {shared.name}")
    home.drop(run("after"))
    home.wait_until(lambda: "2 runs" in home.brief(), "both runs")
    assert stored(shared) == ["after", "before"]


def test_a_commit_whose_answer_is_lost_stores_its_runs_once(machine, shared):
    patch = Patch("import psycopg; LOST = [psycopg.OperationalError('answer lost')]\n")
    has_stored = "args[0].execute_sql('SELECT FROM run').rowcount"
    patch += after("server commit", "raise LOST.pop()", when=f"{has_stored} and LOST")
    home = machine("home", shared.url, patch).start()
    home.drop(run("once"))
    await_log(home, "recovered")
    await_empty_inbox(home)
    assert "answer lost" in home.log() and stored(shared) == ["once"] and "1 run" in home.brief()


def test_a_frozen_server_is_given_up_on(open_home, shared, set_point):
    home = open_home("home")
    home.db._db.connection().patience = 0.3
    ((backend,),) = shared.sql(
        f"SELECT pid FROM pg_stat_activity WHERE datname = '{shared.name}' AND usename = 'loopd'"
    )
    os.kill(backend, signal.SIGSTOP)
    try:
        with pytest.raises(AwayError, match="no answer"):
            home.tasks()
    finally:
        os.kill(backend, signal.SIGCONT)
    home.db.close()

    set_point("connect seconds", 2)
    shared.server.process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(AwayError, match="timeout"):
            open_home("home").tasks()
    finally:
        shared.server.process.send_signal(signal.SIGCONT)
    assert home.ingest(run("afterwards")) == ["stored"]


def test_a_home_that_freezes_as_it_writes_does_not_stop_the_others(open_home, set_point):
    other, frozen = open_home("other"), open_home("frozen")
    frozen.db.close()
    set_point("frozen seconds", 1)
    with pytest.raises(AwayError), frozen.db.transaction():
        assert other.ingest(run("meanwhile")) == ["stored"]
    assert other.tasks() == ["meanwhile"]


@pytest.mark.stress
def test_three_daemons_and_a_server_killed_midway_store_each_run_once(machine):
    require_postgres()
    count = 10_000
    with closing(Server(durable=True)) as server:
        shared = server.create()
        small_batches = setting("batch records", 20)
        homes = [machine(name, shared.url, small_batches).start() for name in "abc"]
        for home in homes:
            home.wait_until(home.brief, "the first brief")
        tasks = numbered(count)

        def drop(numbers):
            # With neither id nor time, nothing but its own drop tells a run from its repeat.
            for n in numbers:
                homes[n % 3].drop(run(tasks[n], tags=f"tag{n % 7}"))

        def total():
            return shared.sql("SELECT count(*) FROM run")[0][0]

        for home in homes:
            home.process.send_signal(signal.SIGSTOP)
        drop(range(count * 4 // 5))
        for home in homes:
            home.process.send_signal(signal.SIGCONT)
        homes[0].wait_until(lambda: total() > count // 3, "a third stored", timeout=600)
        server.kill()
        drop(range(count * 4 // 5, count))
        for home in homes:
            await_log(home, "cannot be used")
        server.start()
        assert count // 3 < total() < count
        for home in homes:
            home.wait_until(lambda h=home: f"\n{count:,} runs" in h.brief(), "all", timeout=600)
            await_empty_inbox(home)
        assert stored(shared) == tasks
        assert [home.rejected() for home in homes] == [[]] * 3
