"""A home with made-up runs, a repository and a scripted agent."""

import io
import json
import subprocess
import sys
from pathlib import Path

import msgspec

from loopd.engine.ingest.file import ingest
from loopd.engine.open import open_engine
from loopd.engine.refresh.briefs import Publisher
from loopd.home import Home
from loopd.study.folder import Folder
from loopd.study.plan import Plan
from loopd.study.studying import study
from tests.making import dated

RUNS = dated(
    [
        {"id": f"auth-{n}", "project": "shop", "tags": ["auth"], "outcome": "failure"}
        for n in range(12)
    ]
    + [{"id": "blog-0", "project": "blog", "tags": ["css"]}]
)
SUMMARY = {
    "headline": "A clock broke the logins",
    "tldr": "Tokens expired early.",
    "bullets": ["The clock ran fast."],
    "tags": ["auth"],
    "sentiment": "neutral",
    "category": "testing",
    "relevance_score": 0.7,
    "overview": "An outage.",
    "key_themes": ["time"],
    "analysis": "Nobody watched the clock.",
    "narrative_flow": ["It broke.", "It was mended."],
    "core_ideas": ["Watch the clock."],
    "quotes": ["the clock was nine minutes fast"],
    "context": "A shop.",
    "related_concepts": ["NTP"],
    "source_kind": "post-mortem",
}
KIT = {
    "hooks": ["Nine minutes locked everyone out."],
    "angles": ["Time as a dependency"],
    "questions": ["Who watches the clock?"],
    "outline": [
        {"heading": "What broke", "points": ["Logins"], "words": 500},
        {"heading": "Why", "points": ["The clock"], "words": 400},
    ],
}
POST_MORTEM = "# Outage\n\nLogins failed because the clock was\nnine minutes fast.\n"


def finding(number, **more):
    return {"text": f"Set CLOCK_{number} before the auth tests.", "runs": [f"auth-{number}"]} | more


def learned(*findings, name="auth", new_topics=(), **more):
    topics = [{"name": name, "findings": findings} | more]
    return {"answer": {"topics": topics, "new_topics": new_topics}}


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class Desk:
    def __init__(self, loopd):
        self.loopd, self.home = loopd, Home(loopd.home)
        self.folder, self.root = Folder(self.home), loopd.home.parent
        self.repository = self.root / "shop"
        self.write("auth/clock.py", "import time\n\nSKEW = 540\n")
        subprocess.run(["git", "init", "-q"], cwd=self.repository, check=True)
        self.said = []
        self.configure()
        self.script()

    def write(self, path, text):
        (self.repository / path).parent.mkdir(parents=True, exist_ok=True)
        (self.repository / path).write_text(text)

    def configure(self, top="", **keys):
        agent = [sys.executable, "-S", str(Path(__file__).with_name("scripted_agent.py"))]
        keys = {"agent": [*agent, str(self.root)], "repositories": [str(self.repository)]} | keys
        lines = (f"{key} = {json.dumps(value)}" for key, value in keys.items())
        self.home.config.write_text("\n".join([top, "[study]", *lines]))

    def script(self, *learner, **others):
        (self.root / "script.json").write_text(json.dumps({"learner": learner} | others))

    def engine(self):
        return open_engine(self.home, lambda *_: None)

    def ingest(self, records):
        engine = self.engine()
        ingest(engine, io.BytesIO(json.dumps(records).encode()), "runs.json")
        Publisher(engine).catch_up()

    def study(self, *learner, once=False, **others):
        self.script(*learner, **others)
        return msgspec.to_builtins(study(self.engine(), self.said.append, once=once))

    def once(self, *findings, **more):
        return self.study(learned(*findings, **more), once=True)

    def topic(self, name="auth"):
        return next(topic for topic in Plan(self.folder.plan).topics if topic.name == name)

    def calls(self, workflow=None):
        path = self.root / "calls.jsonl"
        calls = map(json.loads, path.read_text().splitlines() if path.exists() else [])
        return [call for call in calls if workflow in (None, call["workflow"])]

    def focus(self):
        return json.loads(Path(self.calls("learner")[-1]["input"], "focus.json").read_text())

    def notes(self, scope="shop"):
        Publisher(self.engine()).catch_up()
        lessons = json.loads(self.home.brief_lessons(scope).read_text())["lessons"]
        return [lesson for lesson in lessons if lesson["kind"] == "note"]

    def start(self, *arguments):
        """Returns once the agent hangs, with its process id and its child's."""
        command = [*self.loopd.command, *arguments]
        process = subprocess.Popen(command, env=self.loopd.env, stdout=subprocess.PIPE, text=True)
        self.loopd.wait_until((self.root / "pids").exists, "the agent hang")
        return process, (self.root / "pids").read_text().split()

    def wait_for_the_end_of(self, pids):
        self.loopd.wait_until(lambda: not any(map(is_alive, pids)), "the agent end", timeout=20)
