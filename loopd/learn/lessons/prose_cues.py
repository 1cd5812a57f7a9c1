"""The files and prompts that a rule or a note is about, read from its words.

Code spans are read in any language, and the words around them in English.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from loopd.languages import ENDINGS
from loopd.learn.lessons.cue import Cue, telling_terms
from loopd.learn.rules.sentences import terms_of

SPAN = re.compile(r"`([^`]+)`")
FILE = re.compile(
    r"(?<![\w/:.~*-])(?:\./)?(?:(?:[\w.*@-]+/)+(?:[\w.*-]*[\w*])?|[\w.*-]*\.[A-Za-z]\w{0,9})"
    r"(?![\w/(:-]|\.\w)"
)
OF_A_KIND = re.compile(
    r"(?i)\b(\w+) (?:files?|code|sources?|modules?|scripts?|components?|classes)\b"
    r"|\b(?:in|of|for) (\w+)\b"
)
CHANGED = re.compile(
    r"(?i)\b(?:edit|chang|modif|touch|writ|add|creat)\w* (?:(?:an?|the|any|new|old|existing) )*"
    r"([a-z]{4,})"
)
FILE_PATTERNS = {
    name: [f"*.{ending}" for ending in its.split()] for name, its in ENDINGS.items()
} | {
    **{name: [f"*.{name}"] for name in "dart vue svelte scala lua zig css html proto".split()},
    "elixir": ["*.ex", "*.exs"],
    "markdown": ["*.md"],
    "yaml": ["*.yml", "*.yaml"],
    "test": ["test_*", "*_test.*", "*.test.*", "*.spec.*", "*Test.*", "*Tests.*", "tests/"],
    "spec": ["*_spec.*", "*.spec.*"],
}
del FILE_PATTERNS["c"]
UNSPECIFIC = frozenset("file code change anything everything something line comment".split())


@lru_cache(maxsize=1024)
def prose_cue(text: str) -> Cue:
    files = list(_files_named(text))
    spans = [span for span in SPAN.findall(text) if len(span) > 3 and not span.isalpha()]
    names = [*spans, *(name for name in files if "*" not in name and "." in name)]
    return Cue(
        files=tuple(dict.fromkeys((*files, *_kinds_named(SPAN.sub("…", text))))),
        names=tuple(dict.fromkeys(name.lower() for name in names)),
        telling=telling_terms(text),
        terms=tuple(dict.fromkeys(terms_of(text))),
    )


def _files_named(text: str) -> Iterator[str]:
    """Not those that a command is given, nor an abbreviation or an address."""
    prose = SPAN.sub(lambda span: "…" if " " in span[1] else span[0], text)
    yield from re.findall(r"\b(?:Docker|Make|Gem|Rake|Jenkins|Just|Proc)file\b(?!\.\w)", prose)
    for found in FILE.finditer(prose):
        name, is_quoted = found[0].removeprefix("./"), prose[: found.start()].endswith("`")
        stem, dot, ending = name.rpartition("/")[2].rpartition(".")
        is_a_product = re.fullmatch(r"[A-Z][a-z]+\.js", name) and not is_quoted
        if (
            is_a_product
            or name.startswith("../")
            or (len(stem) == 1 == len(ending) and stem != "*")
        ):
            continue
        if dot and not stem and "/" not in name:
            yield f"*{name}"
        elif dot or name.endswith(("/", "*")):
            yield name
        elif is_quoted:
            yield f"{name}/"


def _kinds_named(text: str) -> Iterator[str]:
    for found in OF_A_KIND.finditer(text):
        # "Go" is a verb too, and "in tests" is where, but "of tests" is not.
        word = found[1] or (found[2] if found[2].istitle() or found[0][:2] == "in" else "")
        yield from FILE_PATTERNS.get(word.lower().replace("tests", "test"), ())
    for found in CHANGED.finditer(text):
        if (word := found[1].lower().removesuffix("s")) not in UNSPECIFIC:
            yield from FILE_PATTERNS.get(word, (f"{word}/", f"{word}s/", f"{word.upper()}.*"))
