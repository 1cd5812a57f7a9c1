"""Shell text to the simple commands in it. Nothing is ever run."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_CHARACTERS = 12_000
NOISE_CHARACTERS = 1_000
MAX_COMMANDS = 40
SHELLS = frozenset({"bash", "sh", "zsh", "dash"})
STATEMENTS = frozenset({"command", "declaration_command", "unset_command"})
UNSEEN = frozenset({"comment", "test_command", "function_definition", "variable_assignment"})
SWALLOWS = re.compile(rb"\s*(?:true|:|echo|exit 0)(?:\s|$)")


class SimpleCommand(NamedTuple):
    """One command. `words` are as they were typed, quotes and all."""

    words: tuple[str, ...]
    # It reads another command's output.
    piped: bool = False
    # Its failure is thrown away, as by `|| true`.
    swallowed: bool = False
    background: bool = False
    writes: str = ""
    heredoc: str = ""


def simple_commands(text: str) -> list[SimpleCommand]:
    if len(text) > MAX_CHARACTERS:
        text = f"{text[: MAX_CHARACTERS // 2]}\n{text[-MAX_CHARACTERS // 2 :]}"
    if len(text) > NOISE_CHARACTERS and _is_noise(text):
        text = text[:NOISE_CHARACTERS]
    found = []
    for simple in _walk(_parser().parse(text.encode(errors="replace")).root_node):
        words = simple.words
        is_shell = len(words) == 3 and words[0].rpartition("/")[2] in SHELLS
        inner = unquoted(words[2]) if is_shell and words[1] in ("-c", "-lc") else ""
        found += simple_commands(inner) if inner else [simple]
        if len(found) >= MAX_COMMANDS:
            break
    return found


def unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word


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
            yield SimpleCommand((*words, *context.words), *context[1:])
        elif kind == "redirected_statement":
            stack += reversed(_redirected(node, context))
        elif kind not in UNSEEN:
            stack += reversed(_parts(node, context))


def _parts(node: Node, context: SimpleCommand) -> list[tuple[Node, SimpleCommand]]:
    """A redirection of a whole list or pipeline belongs to its last command."""
    children = node.children
    kinds = [*(child.type for child in children), ""]
    inherited = SimpleCommand((), context.piped, context.swallowed, context.background)
    parts = []
    for index, child in enumerate(children):
        if not child.is_named:
            continue
        own = context if index == len(children) - 1 else inherited
        if kinds[index - 1] in ("|", "|&"):
            own = own._replace(piped=True)
        if kinds[index + 1] == "&":
            own = own._replace(background=True)
        elif kinds[index + 1] == "||" and index + 2 < len(children):
            own = own._replace(swallowed=bool(SWALLOWS.match(children[index + 2].text or b"")))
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
            context = context._replace(heredoc=_text(part))
        elif part.type == "file_redirect":
            # The grammar hangs arguments that follow a redirection on it.
            targets = [_text(target) for target in part.children_by_field_name("destination")]
            context = context._replace(words=(*context.words, *targets[1:]))
            if targets and part.children[0].type in (">", ">>") and targets[0] != "/dev/null":
                context = context._replace(writes=unquoted(targets[0]))
        elif part.type in STATEMENTS or part.type in ("pipeline", "list", "redirected_statement"):
            following.append((part, SimpleCommand(())))
    body = node.child_by_field_name("body")
    return [*([(body, context)] if body else []), *following]


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
