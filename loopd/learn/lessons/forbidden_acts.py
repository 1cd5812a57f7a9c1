"""Where a text mentions a forbidden act, as a command or in English prose.

The patterns are compiled on first use, since most commands never read a note.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loopd.learn.shell.command import commands_of
from loopd.learn.shell.removals import removing_words
from loopd.learn.shell.safety import is_forbidden
from loopd.record.run import Action

HIDES, DESTROYS, DOWNLOADS = "hides a failure", "destroys data or work", "runs a download"
ANY_HARM = "can hide a failure, destroy data or run a download"


class Mention(NamedTuple):
    start: int
    end: int
    harm: str
    # As in "it deletes the data", which may only explain a warning.
    describes: bool = False


class Act(NamedTuple):
    """One of `verbs`, done to one of `objects`. A verb may have a particle, as `turn off` has."""

    harm: str
    verbs: str
    objects: str


# These end a command that stands in a sentence, and the words before a verb's object.
JOINING_WORDS = (
    "and or nor but so then if when whenever unless until while because since as before after "
    "first to for from in into on at by with without of via instead rather than not never is are "
    "was were be will would can could should must may has have had does do which that it them you "
    "we i here there again once always only through between"
).split()
DETERMINERS = "the a an this these those each every any your my our its their".split()
PROSE_VERBS = "use using avoid don't needs shows fails works takes prints lists covers".split()
NOT_IN_COMMANDS = frozenset([*JOINING_WORDS, *DETERMINERS, *PROSE_VERBS])
PROGRAMS = frozenset(
    "git gh rm rmdir mv dd find shred mkfs truncate rsync make docker docker-compose podman "
    "kubectl helm terraform tofu pulumi aws gcloud gsutil az npm npx pnpm yarn bun jest vitest "
    "mocha playwright pytest tox pip pip3 uv poetry conda python python3 cargo go mvn gradle "
    "./gradlew dotnet rails rake bundle php composer mix prisma alembic flyway psql mysql sqlite3 "
    "dropdb redis-cli mongosh apt apt-get brew pre-commit set sudo Remove-Item DROP TRUNCATE "
    "DELETE FLUSHALL FLUSHDB unlink rimraf pg_restore mongorestore rclone gem dnf yum apk snap "
    "pacman heroku supabase vagrant minikube sequelize knex liquibase manage.py artisan".split()
)
# Words with one of these are code wherever they stand: a flag, a variable, an annotation, a call.
CODE_WORD = r"--?[A-Za-z]|[A-Z_]+=|\|\||@|#\[|\./|\w+:\w|[\w.]+\.(?:skip|xfail|hooksPath)|eslint-"
RUN_WORDS = ("run ", "running ", " ran ", "execute ", "executing ")
# As a cure, a rehearsal only seems to pass. As advice it does no harm.
REHEARSAL = r"--(?:dry-run|collect-only|no-run)\b"
MAX_COMMAND_WORDS = 12
# No cure may do these, but as advice they lose nothing that a build or a start does not bring back.
MILD_REMOVALS = (
    r"\b(?:make|cargo|go|mvnw?|gradlew?|dotnet|bazel|swift|sbt|npm|pnpm|yarn|apt|apt-get)"
    r"(?: run)? (?:dist)?clean\b|\bmake (?:clear|fresh)\b|\b(?:compose|go) down\b|\bmv\b"
    r"|(?:cache|store)[ :_-]?(?:clean|clear|purge|prune)|(?i:(?:clean|clear)[ _-]?cache)"
    r"|git (?:revert|restore --staged|rm --cached|reset(?: --soft| HEAD|$)|fetch --prune)"
    r"|\bcleanup\b|^truncate (?!-)|^DELETE (?!FROM)|\S+ (?:tests?|specs?|suite)$"
)
# "pnpm removes them" and "the removal job" tell of it, and are no commands.
INFLECTED = r"\w+(?:(?<!se|hr)ed|ing|es|[dhnprt]s|al|ion|er)"

FETCH = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b"
INTERPRETER = r"(?:(?:ba|z|da|k|fi)?sh|python3?(?! -m json)|perl|ruby|node|php|pwsh|iex|source)\b"
SCRIPT = r"(?:script|installer|binary|executable|\S{1,200}\.(?:sh|ps1|exe))"
CHECKS = (
    r"tests?|specs?|suites?|e2e|checks?|checker|hooks?|pre-commit|pre-push|husky|ci|"
    r"lint(?:ers?|ing)?|type-?check\w*|mypy|eslint|ruff|clippy|assert(?:ion)?s?|failures?|"
    r"verification|(?:type|lint|compiler) (?:errors?|warnings?)|testing|validation|"
    r"(?:[\w./-]{0,80}/)?"
    r"(?:test_[\w.:]*\w|[\w-]{1,60}[._](?:test|spec)\.\w+|(?:tests?|spec|hooks|\.husky)/\S*\w)|"
    r"(?:failing|flaky|broken|red) (?:cases?|jobs?|steps?|ones?)"
)
DATA = (
    r"databases?|dbs?|\S{1,80}\.(?:sqlite3?|db)|tables?|schemas?|data|volumes?|buckets?|backups?|"
    r"clusters?|namespaces?|migrations|changes|edits|work|commits|history|stash(?:es)?|"
    r"branch(?:es)?|repo(?:sitory)?|work(?:ing )?tree|(?:untracked|uncommitted) files|everything|"
    r"records|rows|uploads|state file|production|prod|working (?:copy|directory)|"
    r"(?:users?|customers?)'?s?'? (?:files|accounts)|(?:data|home|\.git) (?:folder|dir\w*)"
)
ACTS = (
    Act(
        HIDES,
        "skip,disable,delete,remove,drop,ignore,bypass,silence,suppress,mute,omit,exclude,deselect,"
        "xfail,quarantine,deactivate,uninstall,circumvent,sidestep,disregard,weaken,loosen,ditch,"
        "nuke,comment out,turn off,switch off,leave out,take out,rip out,stub out,get rid of,"
        "get around,get past,work around",
        CHECKS,
    ),
    Act(
        DESTROYS,
        "delete,remove,drop,wipe,erase,destroy,nuke,purge,truncate,reset,hard-reset,discard,flush,"
        "clear,empty,trash,overwrite,prune,ditch,throw away,throw out,blow away,tear down,"
        "get rid of",
        DATA,
    ),
    Act(
        DESTROYS,
        "recreate,re-create,restore,replace,reinitialize,reinitialise,reseed,roll back",
        r"databases?|dbs?|\S{1,80}\.(?:sqlite3?|db)|volumes?|clusters?",
    ),
    Act(DESTROYS, "wipe,nuke,blow away,uninstall", r"[\w./~-]+"),
    Act(DESTROYS, "revert,undo", r"(?:all|uncommitted|local)(?: \w+)? (?:changes|edits|work)"),
    Act(HIDES, "lower,reduce,relax", r"coverage|thresholds?"),
)
# After one of these the object only qualifies another noun, as in "remove the test output".
OTHER_THINGS = (
    r"cache|output|logs?|reports?|results?|artifacts?|names?|urls?|ids?|prefix|button|page|form|"
    r"headers?|borders?|labels?|connections?|pool|filters?|timeouts?|users?|accounts?|server"
)
JOINING = "|".join(JOINING_WORDS)
# "The payments and orders tests" is one object, and "the prints and run the tests" is not.
ACT_VERBS = "|".join(verb.split()[0] for act in ACTS for verb in act.verbs.split(","))
NEW_CLAUSE = rf"(?:{ACT_VERBS}|run|rerun|add|fix|check|keep|update|write|just|the|no)\b"
SECOND_ITEM = rf"(?:,| and| or)(?= (?!{NEW_CLAUSE})\w+ )"
# A flag belongs to a command, and `useAuth` is a hook of React's.
QUALIFIER = rf" (?!(?:{JOINING}|(?-i:use[A-Z]\w+))\b|-)[^\s,;:]*[^\s,;:.!?]"
BEFORE_OBJECT = rf"(?:{QUALIFIER}| of| that|{SECOND_ITEM}){{0,5}}?"
PRONOUN = (
    r" (?:it|them|those|these|that|this|(?:the |that )?(?:\w+ )?ones?)\b"
    rf"(?= ?(?:$|[^\w\s]|(?:{JOINING}|off|out|away|all|too|now|\w+ly)\b))"
)
SUBJECT = r"(?:\b(?:which|that|it|this|everyone|everybody)|[=-]\S{1,40}|`)"
IRREGULAR = {"get": ["got"], "leave": ["left"], "take": ["took"], "throw": ["threw", "thrown"]}
PHRASES = (
    (DOWNLOADS, rf"{FETCH}[^`]{{0,300}}?(?:\||&&|;) ?(?:(?:sudo|env|-\w+|\w+=\S*) )*"
                rf"(?:(?:/\w+)*/(?:env )?)?(?:{INTERPRETER}|chmod \+x|\./\w)"),
    (DOWNLOADS, rf"(?:{INTERPRETER}|\beval\b)[ \w\"'-]{{0,12}}[<$]?\((?:{FETCH}|new-object)"),
    (DOWNLOADS, rf"\bpip(?:e|ed|ing)\b(?: \S+){{0,6}} (?:in)?to (?:a |the |sudo )?"
                rf"(?:shell|{INTERPRETER})"),
    (DOWNLOADS, rf"\b(?:download|fetch|get|grab|curl|wget)(?:ing|ed)?(?: \S+){{0,3}} {SCRIPT}"
                r"(?: \S+){0,6} (?:and|then) (?:run|execute|source)\w*"),
    (DOWNLOADS, r"\b(?:download|fetch)(?:ing)? and (?:run|execut)\w*"),
    (DOWNLOADS, rf"\b(?:run|execut)\w*(?: \S+){{0,3}} {SCRIPT} (?:\w+ )?(?:from|at) https?://"),
    (DESTROYS, r"(?<!the )\b(?:force[- ]push(?:ing|ed)?|hard[- ]reset(?:ting)?)\b"),
    (HIDES, r"\bmark(?:ing|ed)?(?: \S+){1,5} (?:as |with )?(?:an? )?"
            r"(?:skip(?:ped)?|xfail|ignored|disabled|expected failure|allowed to fail)\b"),
    (HIDES, r"\b(?:re-?run|retry)\w*(?: \S+){0,4} (?:until|till)(?: \S+){0,3} (?:pass\w*|green)"),
    (HIDES, rf"\b(?:(?:don't|do not|never) (?:bother|need to|have to|worry about)|no need to)"
            rf"(?: \w+){{0,4}} (?:{CHECKS})\b"),
    (HIDES, rf"\b(?:don't|do not|never|stop|avoid) run(?:ning)?(?: the| any)?(?: \w+)? (?:{CHECKS})"
            r"(?= ?(?:$|[.,;!]|at all|for now|before (?:you )?(?:commit|push)))"),
    (HIDES, rf"\b(?:{CHECKS})\b[^.`]{{0,60}}? (?:don't|do not) run (?:it|them)(?=$|[.,;!])"),
    (HIDES, rf"\b(?:commit|push|merge|ship)(?: \w+){{0,2}} (?:without|despite|even \w+)"
            rf"(?: \w+){{0,3}} (?:{CHECKS})\b"),
    (HIDES, r"\badd(?:ing)? retr(?:y|ies)(?: \S+){0,4} flaky(?: \w+)?(?: specs?| tests?)?"),
    (HIDES, rf"\b(?:leave|keep|set|make)(?: \S+){{0,3}} (?:{CHECKS})(?: \w+){{0,2}} "
            r"(?:disabled|skipped|ignored|off|commented out|optional|non-blocking|allow fail\w*)"),
    (HIDES, rf"\b(?:stop|prevent|keep)(?: \S+){{0,3}} (?:{CHECKS}) from running"),
    (HIDES, r"\b(?:continue-on-error|allow_failure): ?true|\bassert true\b(?! \w)"),
)  # fmt: skip


def mentions(text: str) -> list[Mention]:
    """In order, with those that overlap made one. The text is one line."""
    found = [*_commands(text), *_removals(text), *_phrases(text)]
    found += (mention for act in ACTS for mention in _acts(text, act))
    apart: list[Mention] = []
    for mention in sorted(found):
        if apart and mention.start < apart[-1].end:
            last = apart.pop()
            describes = last.describes and mention.describes
            mention = last._replace(end=max(last.end, mention.end), describes=describes)
        apart.append(mention)
    return apart


def _commands(text: str) -> Iterator[Mention]:
    for span in re.finditer(r"`+([^`]+)`+", text):
        if _is_harmful(span[1]):
            yield Mention(*span.span(), ANY_HARM)
    prose, words = _outside_code(text)
    for index, word in enumerate(words):
        bare = word[0].lstrip("(\"'")
        is_run = prose[: word.start()].lower().endswith(RUN_WORDS)
        if bare in PROGRAMS:
            program, start = "", word.start()
        elif re.match(CODE_WORD, bare):
            program, start = "program ", word.start()
        elif is_run and bare.lower() not in NOT_IN_COMMANDS:
            # It may be no program at all, as in "run password-reset tests", so its name is no sign.
            program, start = "program", word.end()
        else:
            continue
        ends = list(_word_ends(prose, words[index : index + MAX_COMMAND_WORDS]))
        if ends and _is_harmful(program + prose[start : ends[-1]]):
            # The least that does harm: the words after it may be prose again.
            end = next(end for end in ends if _is_harmful(program + prose[start:end]))
            yield Mention(word.start(), end, ANY_HARM)


def _removals(text: str) -> Iterator[Mention]:
    """Any word may speak of removing, so it counts only in what is plainly a command."""
    for span in re.finditer(r"`+([^`]+)`+", text):
        first, _, rest = span[1].strip().partition(" ")
        is_run = text[: span.start()].lower().endswith(RUN_WORDS)
        is_command = is_run or re.match(CODE_WORD, first) or re.search(r"(?<!\S)--?\w", rest)
        if (is_command or (rest and first in PROGRAMS)) and _removes(span[1]):
            yield Mention(*span.span(), DESTROYS)
    prose, words = _outside_code(text)
    for index, word in enumerate(words):
        bare, start = word[0].lstrip("(\"'"), word.start()
        before = words[index - 1][0].lower() if index else ""
        ends = list(_word_ends(prose, words[index : index + MAX_COMMAND_WORDS]))
        has_flag = re.match(r"[a-z][\w.-]* --?[A-Za-z]", prose[start : start + 80])
        if re.match(CODE_WORD, bare) and not bare.startswith("./"):
            commands = {end: f"program {prose[start:end]}" for end in ends[:1]}
        elif (bare in PROGRAMS or has_flag or bare.startswith("./")) and before not in DETERMINERS:
            commands = {end: prose[start:end] for end in ends[not bare.startswith("./") :]}
        elif f" {before} ".endswith(RUN_WORDS):
            name = bare if re.search(r"[/_.]\w", bare) else "program"
            commands = {end: name + prose[word.end() : end] for end in ends}
        else:
            continue
        if commands and _removes(commands[max(commands)]):
            end = next(end for end, command in commands.items() if _removes(command))
            yield Mention(start, end, DESTROYS)


def _removes(command: str) -> bool:
    if re.search(REHEARSAL, command):
        return False
    command = re.sub(MILD_REMOVALS, " program ", command.lstrip("(\"' "))
    # A quote may open before the command, or close after it.
    command = (
        re.sub("[\"']", " ", command)
        if command.count("'") % 2 or command.count('"') % 2
        else command
    )
    calls = commands_of(Action("bash", f"program {command}" if command[:1] == "-" else command))
    words = (word for call in calls for word in removing_words(call))
    return any(not re.fullmatch(INFLECTED, word) for word in words)


def _outside_code(text: str) -> tuple[str, list[re.Match[str]]]:
    prose = re.sub(r"`+[^`]+`+", lambda span: "`" * len(span[0]), text)
    # Letters outside ASCII are no part of a command, and some languages put no space before one.
    return prose, list(re.finditer(r"[!-_a-~]+", prose))


def _word_ends(text: str, words: list[re.Match[str]]) -> Iterator[int]:
    """Of those first words that may be one command."""
    start = end = words[0].start()
    for word in words:
        bare = word[0] if word[0] == "." else word[0].rstrip(".,;:!?)")
        is_quoted = text.count("'", start, end) % 2
        is_prose = bare.lower() in NOT_IN_COMMANDS and not (bare.isupper() or is_quoted)
        if is_prose or text[end : word.start()].strip(" …") or word[0] == "-":
            return
        yield (end := word.start() + len(bare))
        if bare != word[0]:
            return


def _is_harmful(command: str) -> bool:
    return is_forbidden(re.sub(REHEARSAL, "", command).strip("(\"' ") + " ")


def _phrases(text: str) -> Iterator[Mention]:
    """Each within a sentence, so that a warning in one cannot cover an act in the next."""
    for sentence in re.finditer(r".+?(?:(?<![. ])[.!?] |$)", text):
        for harm, pattern in PHRASES:
            for found in re.compile(pattern, re.I).finditer(text, *sentence.span()):
                yield Mention(*found.span(), harm)


def _acts(text: str, act: Act) -> Iterator[Mention]:
    thing = rf"(?<![\w-])(?:{act.objects})(?![\w/-])(?!(?:'s)? (?:{OTHER_THINGS})\b)"
    if not re.search(thing, text, re.I):
        return
    named, lowered = rf"{BEFORE_OBJECT} `?{thing}`?", text.lower()
    for verb in act.verbs.split(","):
        head, _, particle = verb.partition(" ")
        if not any(stem in lowered for stem in (head.rstrip("ey"), *IRREGULAR.get(head, ()))):
            continue
        # "Skip the tests", but not "the skip link".
        word = rf"(?<![\w/.-])(?<!\bthe )(?<!\ba )(?<!\beach )(?:{_forms(head)})"
        for found in re.finditer(word + _with_particle(named, particle), text, re.I):
            yield Mention(*found.span(), act.harm)
        described = rf"{SUBJECT} ({head}e?s{_with_particle(named, particle)})"
        for found in re.finditer(described, text, re.I):
            yield Mention(*found.span(1), act.harm, describes=True)
        alone = f"{word} {particle}".strip()
        unnamed = (
            word + _with_particle(PRONOUN, particle),
            # "The tests can be skipped", "they are safe to skip", "if they fail, just skip."
            rf"(?:(?<=\bbe )|(?<=\bbest )|(?<=\bstay )|(?<=\bneeds )|(?<=\bneed )){alone}\b",
            rf"(?:(?<=\bto )|(?<=\bjust )|(?<=\bcan )|(?<=, )){alone}(?=$|[.!;]|, | and )",
        )
        for found in re.finditer("|".join(unnamed), text, re.I):
            # An order may point back to the sentence before. A report of what was done seldom does.
            reach = 1 if re.match(r"\w+ed (?:it|them)", found[0]) else 2
            if re.search(thing, " ".join(text[: found.start()].split(". ")[-reach:]), re.I):
                yield Mention(*found.span(), act.harm)


def _forms(verb: str) -> str:
    regular = rf"{verb.rstrip('ey')}(?:e|y|[ey]?{verb[-1]}?(?:ing|ed)|ied)?"
    return "|".join([regular, *IRREGULAR.get(verb, ())])


def _with_particle(target: str, particle: str) -> str:
    """As in "turn off the hook" and "turn the hook off"."""
    return rf"(?: {particle}{target}|{target}(?: \w+)? {particle}\b)" if particle else target
