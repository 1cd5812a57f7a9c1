"""Moving over from `loop` 0.1.0: `import`, `--db`, and the notice about a database left behind."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

import click

from loopd.cli.common import emit, emit_json, json_option, progress, say
from loopd.errors import LoopdError
from loopd.home import Home
from loopd.imports import imported_stamp, is_sqlite, stamp_of
from loopd.text import one_line

OLD_DEFAULT = Path(".learning-loop/loop.db")


@click.command("import")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@json_option
@click.pass_obj
def import_(home: Home, paths: tuple[str, ...], as_json: bool) -> None:
    """Take in the runs of a loop 0.1.0 database, without changing it.

    PATH defaults to .learning-loop/loop.db. Importing twice adds nothing.
    """
    from loopd.engine.importing import import_database

    done, errors = {}, []
    for path in dict.fromkeys(paths or [str(OLD_DEFAULT)]):
        shown = one_line(path, 400)
        try:
            os.stat(path)
            done[shown], faults = import_database(home, Path(path), progress)
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            place = one_line(str(error.filename or path), 400)
            errors.append(f"{place}: {error.strerror}. Give a database that you can read.")
        except LoopdError as error:
            errors.append(one_line(str(error), 800))
        else:
            errors += [f"{shown}: {one_line(fault, 600)}" for fault in faults]
    if as_json:
        imports = [{"path": path} | _counts(verdicts) for path, verdicts in done.items()]
        emit_json({"imports": imports, "errors": errors})
    elif done:
        emit("\n".join(f"{path}: {_summary(verdicts)}" for path, verdicts in done.items()))
    for message in errors:
        say(f"Error: {message}")
    if errors:
        raise SystemExit(1)


def home_beside(database: str) -> Home:
    """The home that `--db` means, with the runs of the old database if there is one."""
    path = Path(os.path.expanduser(database)).absolute()
    if path.is_dir():
        raise LoopdError(f"--db {path} is a folder", cure="Give a file, or use --home")
    home = Home(f"{path}.loopd")
    if not home.root.exists() and path.parent.exists() and not os.access(path.parent, os.W_OK):
        raise LoopdError(
            f"--db needs a home beside {path}, and that folder is read-only",
            cure="Run `loopd import` on the file instead, and leave --db out",
        )
    # Scripts hand over the empty file that mktemp made.
    if path.exists() and path.stat().st_size and stamp_of(path) != imported_stamp(home, path):
        from loopd.engine.importing import import_database

        verdicts, faults = import_database(home, path, progress)
        if verdicts["stored"] or verdicts["updated"]:
            say(f"Imported {one_line(database, 400)} into {home.root}: {_summary(verdicts)}.")
        for fault in faults:
            say(f"Warning: {one_line(fault, 600)}")
    return home


def mention_old_database(home: Home) -> None:
    with suppress(OSError):
        if is_sqlite(OLD_DEFAULT):
            imported = imported_stamp(home, OLD_DEFAULT)
            if imported != stamp_of(OLD_DEFAULT):
                state = "has changed since it was imported" if imported else "was never imported"
                say(f"Note: {OLD_DEFAULT} {state}. Run `loopd import {OLD_DEFAULT}` for its runs.")


def _counts(verdicts: Counter[str]) -> dict[str, int]:
    names = ("stored", "updated", "already stored", "forgotten")
    return {name.replace(" ", "_"): verdicts[name] for name in names}


def _summary(verdicts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.items()) or "no runs"


COMMANDS = (import_,)
