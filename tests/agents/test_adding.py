"""An agent is added by adding its package, and nothing else."""

import json
import shutil

from tests.driving import ROOT


def test_a_copy_of_a_clients_package_is_set_up_hooked_and_imported(loopd, tmp_path):
    agents = shutil.copytree(ROOT / "loopd", tmp_path / "loopd") / "agents"
    for path in shutil.copytree(agents / "codex", agents / "owl").glob("*.py"):
        path.write_text(path.read_text().replace("codex", "owl").replace("session_meta", "hoot"))
    (tmp_path / ".owl/sessions").mkdir(parents=True)
    lines = [
        {"type": "hoot", "payload": {"id": "1", "cwd": "/src/shop"}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": "Mend the lantern"}},
    ]
    (tmp_path / ".owl/sessions/1.jsonl").write_text("\n".join(map(json.dumps, lines)))
    loopd.env["PYTHONPATH"] = str(tmp_path)

    assert "(1 owl)" in loopd("import").stdout
    loopd("setup", "owl")
    assert "hook owl" in (tmp_path / ".owl/hooks.json").read_text()
    loopd("note", "Mind the gap.", "--tags", "shop")
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": "/src/shop"})
    assert "Mind the gap." in loopd("hook", "owl", input=event).stdout
