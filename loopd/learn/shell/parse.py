"""Shell text to the simple commands in it. Nothing is ever run."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import takewhile

import msgspec
import tree_sitter_bash
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

MAX_CHARACTERS = 12_000
NOISE_CHARACTERS = 1_000
MAX_COMMANDS = 40
SHELLS = frozenset({"bash", "sh", "zsh", "dash"})
STATEMENTS = frozenset({"command", "declaration_command", "unset_command"})
UNSEEN = frozenset({"comment", "test_command", "function_definition"})
ASSIGNED_PATH = re.compile(r"""(\w+)=["']?((?:\$HOME|\$PWD)?[\w.~/+-]+)["']?""")
WINDOWS_PATH = re.compile(r"(?:\.[\w.]*)(?:\\[\w.-]{2,})+")
VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
SWALLOWS = re.compile(rb"\s*(?:true|:|echo|exit 0)(?:\s|$)")
GIVES_UP = re.compile(rb"exit(?! 0)")


class SimpleCommand(msgspec.Struct, frozen=True, gc=False, cache_hash=True):
    """One command. `words` are as they were typed, quotes and all."""

    words: tuple[str, ...]
    # It reads another command's output.
    piped: bool = False
    # A failure of it would go unnoticed, as with `|| true`.
    swallowed: bool = False
    background: bool = False
    writes: str = ""
    heredoc: str = ""
    # Its output goes into a pipe.
    feeds: bool = False
    # Another command runs after it even if it fails, and the exit code is then that one's.
    followed: bool = False
    # The file that takes its output, which may be /dev/null or that of a whole group.
    stdout: str = ""
    drops_stderr: bool = False
    # It runs only if the command before it passes.
    after_and: bool = False


@lru_cache(maxsize=1024)
def simple_commands(text: str) -> tuple[SimpleCommand, ...]:
    if len(text) > MAX_CHARACTERS:
        text = f"{text[: MAX_CHARACTERS // 2]}\n{text[-MAX_CHARACTERS // 2 :]}"
    if len(text) > NOISE_CHARACTERS and _is_noise(text):
        text = text[:NOISE_CHARACTERS]
    found = []
    values: dict[str, str] = {}
    for simple in _walk(_parser().parse(text.encode(errors="replace")).root_node):
        if len(simple.words) == 1 and re.match(r"\w+=", simple.words[0]):
            name, assigned = simple.words[0].partition("=")[0], simple.words[0]
            values[name] = path[2] if (path := ASSIGNED_PATH.fullmatch(assigned)) else ""
            continue
        simple = _expanded(simple, values) if values else simple
        if "\\" in text:
            simple = replace(simple, words=tuple(map(_with_slashes, simple.words)))
        words = simple.words
        is_shell = len(words) == 3 and words[0].rpartition("/")[2] in SHELLS
        inner = unquoted(words[2]) if is_shell and words[1] in ("-c", "-lc") else ""
        found += [_within(simple, each) for each in simple_commands(inner)] if inner else [simple]
        if len(found) >= MAX_COMMANDS:
            break
    return tuple(found)


def unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word


def _with_slashes(word: str) -> str:
    """PowerShell takes a path with either kind."""
    return word.replace("\\", "/") if WINDOWS_PATH.fullmatch(word) else word


def _expanded(simple: SimpleCommand, values: dict[str, str]) -> SimpleCommand:
    """Only programs and paths are filled in. Any other value may be a secret."""

    def filled(word: str, at: int) -> str:
        def value(found: re.Match[str]) -> str:
            known = values.get(found[1] or found[2], "")
            return known if known and (not at or "/" in known) else found[0]

        new = word if word.startswith("'") else VARIABLE.sub(value, word)
        return unquoted(new) if new != word and " " not in new else new

    return replace(simple, words=tuple(filled(word, at) for at, word in enumerate(simple.words)))


def _within(group: SimpleCommand, simple: SimpleCommand) -> SimpleCommand:
    """What becomes of a group's output and exit code holds for each command in it."""
    return replace(
        simple,
        swallowed=simple.swallowed or group.swallowed,
        background=simple.background or group.background,
        feeds=simple.feeds or group.feeds,
        followed=simple.followed or group.followed,
        stdout=simple.stdout or ("" if simple.feeds else group.stdout),
        drops_stderr=simple.drops_stderr or group.drops_stderr,
    )


def _is_noise(text: str) -> bool:
    """The parser takes quadratic time on these, which no real command is."""
    letters = sum(map(str.isalnum, text))
    return text.count("|") > NOISE_CHARACTERS or 3 * letters < len(text.replace(" ", ""))


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def _walk(root: Node) -> Iterator[SimpleCommand]:
    stack = [(root, SimpleCommand(()))]
    while stack:
        node, context = stack.pop()
        kind = node.type
        if kind in STATEMENTS:
            words = [_text(c) for c in node.children if not c.type.endswith("_redirect")]
            yield replace(context, words=(*words, *context.words))
        elif kind == "variable_assignment":
            yield SimpleCommand((_text(node),))
        elif kind == "redirected_statement":
            stack += reversed(_redirected(node, context))
        elif kind not in UNSEEN:
            stack += reversed(_parts(node, context))


def _parts(node: Node, context: SimpleCommand) -> list[tuple[Node, SimpleCommand]]:
    """A redirection of a whole list or pipeline belongs to its last command."""
    children = node.children
    kinds = [child.type for child in children] + [""]
    inherited = SimpleCommand(
        (), context.piped, context.swallowed, context.background, followed=context.followed
    )
    is_group = node.type not in ("list", "pipeline")
    named = [at for at, child in enumerate(children) if child.is_named and kinds[at] != "comment"]
    parts = []
    for index in named:
        child = children[index]
        own = context if index == len(children) - 1 else inherited
        own = _within(context, own) if is_group else own
        if kinds[index + 1] in ("|", "|&"):
            own = replace(own, feeds=True)
        elif index != named[-1] and kinds[index + 1] != "&&":
            gives_up = kinds[index + 1] == "||" and GIVES_UP.match(children[-1].text or b"")
            own = own if gives_up else replace(own, followed=True)
        is_first = index == named[0] or node.type == "pipeline"
        own = replace(own, after_and=kinds[index - 1] == "&&" or (is_first and context.after_and))
        if kinds[index - 1] in ("|", "|&"):
            own = replace(own, piped=True)
        if kinds[index + 1] == "&":
            own = replace(own, background=True)
        elif kinds[index + 1] == "||" and index + 2 < len(children):
            own = replace(own, swallowed=bool(SWALLOWS.match(children[index + 2].text or b"")))
        parts.append((child, own))
    return parts


def _redirected(node: Node, context: SimpleCommand) -> list[tuple[Node, SimpleCommand]]:
    following = []
    pending = list(node.children_by_field_name("redirect"))
    while pending:
        part = pending.pop(0)
        if part.type == "heredoc_redirect":
            pending += part.named_children
        elif part.type == "heredoc_body":
            context = replace(context, heredoc=_text(part))
        elif part.type == "file_redirect":
            # The grammar hangs arguments that follow a redirection on it.
            targets = [_text(target) for target in part.children_by_field_name("destination")]
            context = replace(context, words=(*context.words, *targets[1:]))
            context = _diverted(context, part, unquoted(targets[0])) if targets else context
        elif part.type in STATEMENTS or part.type in ("pipeline", "list", "redirected_statement"):
            following.append((part, SimpleCommand((), followed=context.followed)))
            context = replace(context, feeds=context.feeds or _text(part).startswith("|"))
    body = node.child_by_field_name("body")
    return [*([(body, context)] if body else []), *following]


def _is_operator(node: Node) -> bool:
    return not node.is_named or node.type == "file_descriptor"


def _diverted(context: SimpleCommand, redirect: Node, file: str) -> SimpleCommand:
    operator = "".join(_text(part) for part in takewhile(_is_operator, redirect.children))
    if operator in (">", ">>") and file != "/dev/null":
        context = replace(context, writes=file)
    if operator in ("2>", "2>>"):
        return replace(context, drops_stderr=True)
    is_output = re.fullmatch(r"[1&]?>[>|]?", operator) or (operator == ">&" and not file.isdigit())
    return replace(context, stdout=file) if is_output else context


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
