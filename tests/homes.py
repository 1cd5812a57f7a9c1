"""Homes that are driven inside the test's own process, which is many times quicker."""

import io
import json

from loopd.engine import open as opening
from loopd.engine.ingest.file import ingest
from loopd.engine.rebuild import make_current
from loopd.engine.refresh.briefs import Publisher
from loopd.engine.remove import forget as forgetting
from loopd.engine.runs import list_runs, selection_of
from loopd.home import Home
from tests.postgres import configure


def quietly(*_):
    pass


class Opened:
    def __init__(self, path, url, *settings):
        configure(path, url, 'host = "one"', *settings)
        self.home = Home(path)
        self.engine = opening.open_engine(self.home, quietly)
        self.db = self.engine.db

    def ingest(self, *records):
        lines = "".join(f"{json.dumps(record)}\n" for record in records)
        ingested = ingest(self.engine, io.BytesIO(lines.encode()), "runs.jsonl")
        assert not ingested.faults
        return [taken.status for taken in ingested.taken]

    def runs(self, **filters):
        return list_runs(self.engine, selection_of(self.engine, **filters), last=0)

    def tasks(self, **filters):
        return sorted(run["task"] for run in self.runs(**filters))

    def briefs(self):
        make_current(self.engine)
        Publisher(self.engine).catch_up()
        return {path.stem: path.read_text() for path in self.home.briefs.glob("*.md")}

    def rebuild(self, progress=quietly):
        return opening.rebuild_home(self.home, progress)

    def forget(self, *names):
        forgetting.forget(self.engine, forgetting.plan_forget(self.engine, names, None))

    def files_with(self, text):
        paths = (path for path in self.home.root.rglob("*") if path.is_file())
        return [path.name for path in paths if text.encode() in path.read_bytes()]


def opener(folder, url):
    """The body of a fixture that opens homes by name."""
    homes = []

    def open_home(name, *settings, url=url):
        homes.append(Opened(folder / name, url, *settings))
        return homes[-1]

    yield open_home
    for home in homes:
        home.db.close()
