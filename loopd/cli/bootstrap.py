"""`loopd bootstrap`."""

import click

from loopd.cli.common import emit, emit_json, json_option, say
from loopd.cli.help import examples
from loopd.home import Home


@click.command(epilog=examples("loopd bootstrap", "loopd bootstrap --force"))
@click.option("--force", is_flag=True, help="Replace your edits too, keeping each as NAME.bak.")
@json_option
@click.pass_obj
def bootstrap(home: Home, force: bool, as_json: bool) -> None:
    """Write out the prompts of study and workflow, to edit them.

    They go in the home's study/, with their schemas. Files that you have edited are kept.
    """
    from loopd.study import folder

    verdicts = folder.bootstrap(folder.Folder(home), force=force)
    if as_json:
        emit_json({"folder": str(home.study), "files": verdicts})
        return
    emit("\n".join(f"{verdict:<9}  {home.study / name}" for name, verdict in verdicts.items()))
    if "kept" in verdicts.values():
        say("The files that you edited were kept. --force replaces them.")
