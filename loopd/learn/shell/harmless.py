"""What is known to be harmless in a command. Whatever is not listed is hidden, or kept at home."""

import re

from loopd.learn.shell import programs as known


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


COMPILERS = _words("gcc g++ cc c++ clang clang++")
PROGRAMS = frozenset({*known.WORKERS, *known.ROLES, *" ".join(known.WRAPPERS).split()})
VERBS = frozenset(
    {verb for _, verbs in known.VERBS for verb in verbs}
    | {word for _, words in known.JOB_WORDS for word in words}
    | known.SUBCOMMAND_PREFIXES
    | _words("fix exec develop commit push fetch merge checkout set tool qa gate smoke precommit")
)
BOOLEANS = _words("0 1 true false yes no on off")
SETTINGS = _words(
    "none auto always never all any default local host localhost dev development prod production "
    "staging testing ci debug release info warn warning error trace strict plain json yaml "
    "xml html text short long unit integration src lib app api web db backend frontend repo "
    "main master "
    "origin head latest stable nightly legacy offline headless noninteractive utc utf-8 utf8 c "
    "posix ascii linux darwin windows amd64 arm64 x86_64 sqlite stdlib agg ignore cpu "
    "post put patch"
)
# By program, the short flags whose value is a name or a number. Elsewhere `-p` may be a password.
SHORT_FLAGS = {
    tool: _words(flags)
    for tools, flags in (
        ("pytest", "-k -m -p -W -o -c -n"),
        ("python py pypy", "-m -W -X"),
        ("pip uv", "-r -e -c -p"),
        ("go", "-C -run -tags -o -p"),
        ("cargo tsc", "-p"),
        ("git", "-C -b"),
        ("make gmake ninja tar", "-C -f"),
        ("npm pnpm yarn", "-C -w -F"),
        ("mvn mvnw", "-pl -f -P"),
        ("conda mamba micromamba", "-n -c -p"),
        ("docker podman docker-compose", "-f -t -w"),
        ("kubectl helm", "-n -f"),
        ("psql pg_isready redis-cli ssh", "-p -h"),
        ("sudo", "-u"),
        (" ".join(COMPILERS), "-o -I -L"),
    )
    for tool in tools.split()
}
# These take no value, so the next word is judged as an operand.
SWITCHES = re.compile(
    r"-(?:[qvxys]+|U|d|it|g|D)|--(?:no-[\w-]+|quiet|silent|verbose|yes|upgrade|rm|detach|global|dev"
    r"|save-dev|frozen|locked|release|offline|pre|force[\w-]*|break-system-packages|system)"
)
# These spell long flags with one dash.
ONE_DASH_PROGRAMS = COMPILERS | _words(
    "go gofmt find java javac mvn mvnw gradle gradlew cmake xcodebuild swift terraform"
)
FILE_PROGRAMS = _words("cd pushd ls cat mkdir touch cp ln chmod source . venv virtualenv which")
# Their operands are files, tests, goals or services.
NAMING_PROGRAMS = frozenset(
    {"pytest", "vitest", "unittest", "runtests.py", "service", "createdb", "unset", "module"}
    | FILE_PROGRAMS
    | known.WITH_GOALS
    | {name for name, role in known.ROLES.items() if role in ("test", "build", "lint")}
)
# After one of these, so are those of a program that has subcommands.
NAMING_SUBCOMMANDS = _words(
    "install add i get require up start stop restart test build clone checkout switch venv use "
    "activate local global shell migrate makemigrations merge"
)

# These say which system is worked on, and in another project that is another system.
LIVE_SYSTEM = re.compile(
    r"(?i)(?<![a-z])(?:(?:pre)?prod(?:uction)?|prd|staging|stage|live|uat)(?![a-z])|://"
)
# Besides booleans, settings and programs, the values that mean the same in every project.
PORTABLE_VALUES = re.compile(
    r"\d{1,5}(?:[smhkKMGg]|ms)?|v?\d{1,3}(?:\.\d{1,3}){1,2}|\.{0,2}/?|\$PWD|\$\((?:pwd|nproc)\)"
    r"|(?:[a-z]{2}_[A-Z]{2}|C)\.(?i:utf-?8)|(?:Africa|America|Asia|Australia|Europe|Etc)/\w+"
    r"|(?:~|\$HOME)/\.?(?:local|cargo|go)/bin|\$(?:PYTHON)?PATH|/usr(?:/local)?/(?:bin|lib)|/tmp"
    r"|--max[-_]old[-_]space[-_]size=\d+|--openssl-legacy-provider|-Xm[sx]\d+[mgMG]|-mod=\w+"
)
# The flags that may be offered to another project: a pattern for `program flag`.
PORTABLE_FLAGS = re.compile(
    r"\S+ --?(?:cwd|dir|directory|manifest-path|rootdir|settings|encoding|std|parallel|jobs|timeout"
    r"|workers|maxWorkers|runInBand|no-pager|no-daemon|no-watch|headless|offline|multiline"
    r"|fixed-strings|import-mode|no-build-isolation)(?:[= ].*)?"
    r"|(?:git|make|go|pnpm|ninja) -C .*|npm --prefix[= ].*|rg -[UFP]|grep -[A-Za-z]+|make -j ?\d*"
    r"|(?:gcc|g\+\+|cc|c\+\+|clang\S*) -(?:l\w+|pthread|fPIC)"
)
