"""One package for each outside agent. It makes drops, and reads published files.

To add an agent, add its package. A `log.py` in it is found by `import`, and a `hook.py` with a
`setup.py` makes it a client that `setup` and `hook` know. No table lists them.
"""

import os


def agents_with(module: str) -> list[str]:
    """The names of the packages that have this module. It imports none, since hooks ask too."""
    here = os.path.dirname(__file__)
    return sorted(name for name in os.listdir(here) if os.path.isfile(f"{here}/{name}/{module}.py"))
