"""Whether a command deletes, resets, replaces or uninstalls. It goes by words, for any tool."""

import re
from functools import lru_cache

from loopd.learn.shell import harmless
from loopd.learn.shell.command import Command
from loopd.learn.shell.programs import NARROWING, PART_FLAGS

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
REMOVES = re.compile(
    r".*(?:delet|remov|purg|prun[ei]|destr[ou]|uninst|truncat|overwrit|dataloss|expung).*"
    r"|(?:auto|dist|user|group|db|force|hard)?"
    r"(?:rm|del|drop|reset|wipe|clean|clear|flush|erase|nuke|discard|unlink|shred|trash|evict|zap)"
    r"(?:s|i|up|db|all|dir|tree|data|cache|user|tables?|fs)?"
    r"|loss|lose|clobber|rimraf|teardown|down|obliterate|scrub|forget|mv|terminate|drain|revoke"
    r"|unpublish|undeploy|deregister|unregister|deprovision|decommission|dispose|vacuum"
    # What was there is lost when it is made anew, or put back to an earlier state.
    r"|renew|replace|recreate|reinit\w*|reseed|replant|reprovision|reimage|reformat|taint|fresh"
    r"|(?:mongo|pg|db)?restore|rollback|revert|rewind|undo|redo|downgrade|initdb"
)
# Where these say such a word, they fetch packages or name a setting.
FALSE_FRIENDS = re.compile(
    r"\b(?:dotnet|nuget|paket|msbuild|dnu|renv)\b.{0,20}?restore|ENCODING=\S*replace", re.I
)
# These remove nothing that was there before.
SPARES = re.compile(r"--(?:no|keep|skip|without)-.*|--rm|--cap-drop.*")
SHORT_REMOVALS = re.compile(
    r"(?:pacman|yay) -R|dpkg -[rP]\b|rpm -e|git (?:branch|tag|push) (?:.* )?-[dD]\b|crontab -r"
    r"|iptables -F|migrate \w+ zero\b|cp /dev/null|\bdd .*\bof=|unzip (?:.* )?-[a-z]?o[a-z]?\b"
    r"|compose\b.* up (?:.* )?-[a-z]*V|(?:migrate:|--full-)refresh"
    r"|(?:schema|structure|fixtures):load"
    r"|\bdb:(?:setup|test:prepare)|\bddl[.-]auto=create|hbm2ddl\S*=create|--force-new|force-unlock"
    r"|git (?:checkout|switch|branch|tag) (?:.* )?(?:-[fBM]|--force)\b|git filter-(?:branch|repo)"
    r"|git push (?:.* )?(?:--mirror|[+:]\w)|(?:kit|db) push (?:.* )?--force|npm (?:un|r) "
    r"|helm upgrade (?:.* )?--force(?!-)|rclone (?:sync|move)|rsync (?:.* )?-d .*gs://"
    r"|(?:s3|gsutil) rb\b|(?i:robocopy .*/mir)"
)
# In a script, a list's `remove` or a stream's `flush` is no removal.
REMOVING_CODE = re.compile(
    r"(?i)rmtree|rmdir|rmsync|unlink|\b(?:os|fs|file|fileutils)\.(?:remove|rm|delete)|\brm +\S"
    r"|(?:delete|drop|destroy|purge|prune|wipe|truncate|reset|uninstall)\w*\(|flush_?(?:all|db)"
    r"|\b(?:delete from|drop \w+|truncate \w+)|['\"](?:flush|reset\w*|rm|uninstall)['\"]"
)


@lru_cache(maxsize=1024)
def removing_words(call: Command) -> frozenset[str]:
    """The words in its program, subcommand, flags and variables that speak of removing."""
    tool = call.operation.partition(" ")[0]
    flags = (flag for flag in call.flags if not SPARES.fullmatch(flag))
    said = [call.subcommand, *call.wrappers, *call.variables, *flags]
    # A test may be named for what it tests.
    said += [] if call.role == "test" and tool.startswith("test") else [tool]
    if _operands_may_be_verbs(call, tool):
        said += call.operands
    words = {word.lower() for text in said for word in WORD.findall(_without_names(text))}
    found = set(filter(REMOVES.fullmatch, words))
    # An agent's own editor is called `replace`, or the like.
    if FALSE_FRIENDS.search(call.text) or not call.program:
        found -= {"restore", "replace"}
    found.update(SHORT_REMOVALS.findall(call.text))
    if call.role != "edit":
        found.update(REMOVING_CODE.findall(call.script))
    if call.simple.writes and tool in (":", "true"):
        found.add("truncate")
    return frozenset(found)


def removes(call: Command) -> bool:
    return bool(removing_words(call))


def removes_more_than_a_build(call: Command) -> bool:
    """`mvn clean test` is how some projects always run their tests."""
    return bool(removing_words(call) - ({"clean"} if call.role in ("test", "build") else set()))


def line_removes(line: str) -> bool:
    words = WORD.findall(_without_names(line)) if "(" not in line else []
    return bool(REMOVING_CODE.search(line)) or any(REMOVES.fullmatch(w.lower()) for w in words)


def _operands_may_be_verbs(call: Command, tool: str) -> bool:
    """An unknown tool's subcommands look like operands, as does the SQL that a client is given."""
    if call.role in ("look", "search"):
        return tool == "xargs" or "-exec" in call.flags or bool(call.subcommand)
    names_things = call.role in ("test", "lint", "install", "edit", "cd")
    is_shell = bool(call.program)
    return is_shell and not names_things and tool not in harmless.NAMING_PROGRAMS


def _without_names(text: str) -> str:
    """Without folders, source files, messages and the names of tests, which may say anything."""
    if re.split("[= ]", text)[0] in (*NARROWING, *PART_FLAGS):
        return ""
    return re.sub(
        r"(?<![\w-])--rm\b|[\w.-]*/|[\w-]+\.(?:c|cc|cpp|go|rs|java|[jt]sx|md)\b", " ", text
    )
