"""What the process that `forking` forks has done beforehand: imports, and compiling patterns."""

import gc
import pkgutil
from importlib import import_module

import playhouse.migrations  # noqa: F401

import loopd
from tests.making import window

# These import extras, which most commands do without, or run the program.
LEFT_OUT = ("__main__", "mcp_server", "postgres", "postgres_connection")

for module in pkgutil.walk_packages(loopd.__path__, "loopd."):
    if not module.name.endswith(LEFT_OUT):
        import_module(module.name)

FAILED = {"tool": "bash", "input": "make a", "exit_code": 1, "output": "Error: no /a at 1 s"}
window([{"error_message": "token=a1b2c3d4 is not valid", "actions": [FAILED]}])
gc.freeze()
