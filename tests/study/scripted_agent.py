"""An agent command that plays the next step of the script in the folder that it is given."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

folder, workflow = Path(sys.argv[1]), os.environ["LOOPD_WORKFLOW"]
script = json.loads((folder / "script.json").read_text())
step = script[workflow].pop(0) if script.get(workflow) else {"answer": {"topics": []}}
(folder / "script.json").write_text(json.dumps(script))
call = {"workflow": workflow, "prompt": sys.stdin.read(), "arguments": sys.argv[2:]}
call |= {"cwd": os.getcwd(), "input": os.environ["LOOPD_INPUT"], "study": os.environ["LOOPD_STUDY"]}
with (folder / "calls.jsonl").open("a") as calls:
    print(json.dumps(call), file=calls)

print(step.get("stderr", ""), file=sys.stderr, flush=True)
if "append" in step:
    with open(step["append"][0], "a") as file:
        file.write(step["append"][1])
if step.get("hang"):
    child = subprocess.Popen(["sleep", "100"])
    (folder / "pids.tmp").write_text(f"{os.getpid()} {child.pid}")
    (folder / "pids.tmp").rename(folder / "pids")
    time.sleep(100)
while step.get("flood"):
    print("x" * 2**16)
print(step["stdout"] if "stdout" in step else json.dumps(step.get("answer")))
sys.exit(step.get("code", 0))
