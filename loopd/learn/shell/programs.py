"""What programs are for. Nothing here says what an error means or what cures it."""

import re
from typing import Literal

Role = Literal["look", "search", "edit", "cd", "test", "build", "lint", "install", "set-up", "run"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Each runs the command that follows it. The number is how many plain words of its own come first.
WRAPPERS = {
    **dict.fromkeys(_words("sudo doas env time nice nohup exec xvfb-run npx bunx uvx"), 0),
    **dict.fromkeys(_words("stdbuf corepack dotenv cross-env setsid winpty"), 0),
    **{f"{tool} run": 0 for tool in _words("uv poetry pipenv pdm hatch rye pixi pipx conda")},
    **{f"{tool} run": 0 for tool in _words("mamba micromamba devbox doppler")},
    **{f"{tool} exec": 0 for tool in _words("bundle pnpm npm yarn pyenv rbenv asdf mise opam")},
    **dict.fromkeys(("timeout", "docker exec", "docker compose exec", "docker compose run"), 1),
    **dict.fromkeys(("docker-compose exec", "docker-compose run", "rustup run", "direnv exec"), 1),
}
# Any other program is a wrapper if a known tool follows its name, or one of these.
HANDOVERS = _words("-- -c --command --run exec")
CONTAINER_TOOLS = _words("docker podman kubectl")
WRAPPER_FLAGS_WITH_VALUES = _words(
    "-u -n -p -w -e -s --with --python --name --extra --group --user"
)
# These do not change what the command does.
IDLE_WRAPPERS = _words("env time nice nohup exec stdbuf timeout")

INTERPRETERS = _words("python py pypy node ruby perl php bash sh zsh tsx ts-node Rscript lua pwsh")
INLINE_FLAGS = _words("-c -e -E --eval -r -")

# Their first plain word says what they will do.
WITH_SUBCOMMANDS = _words(
    "git pip uv poetry pdm pipenv hatch conda mamba micromamba pyenv npm pnpm yarn bun deno nvm go "
    "cargo rustup mvn mvnw gradle gradlew sbt dotnet swift mix bundle gem rake rails composer make "
    "just task bazel docker podman docker-compose kubectl helm terraform apt apt-get apk dnf yum "
    "brew systemctl gh django django-admin manage.py setup.py alembic prisma buf playwright flutter"
    " gmake glab artisan"
)
# These name a thing, and then what to do with it.
WITH_NOUNS = _words("gh glab")
# Every word that these are given is the name of one of the project's own tasks.
TASK_RUNNERS = _words("just task rake mvn mvnw gradle gradlew sbt make gmake")
# A word that these do not know is the name of a script or a plug-in.
EXTENSIBLE = _words("pnpm yarn bun mix composer cargo")
# These run the tests, unless they are given another task's name.
WITH_SESSIONS = _words("tox nox")
# After one of these, as a word or a flag, comes the name of a task.
TASK_WORDS = _words("run task tasks target targets affected flake")
# These take any number of goals.
WITH_GOALS = _words("mvn mvnw gradle gradlew sbt make gmake")
# For these, -f names a file.
WITH_FILE_FLAG = _words("docker docker-compose podman make mvn mvnw kubectl helm")
# After one of these, the next word does.
SUBCOMMAND_PREFIXES = _words(
    "run compose mod pip python tool run-script target component toolchain"
)
FLAGS_WITH_VALUES = _words(
    "-C -k -m -p -pl -j -o -run -tags -timeout -count -g --glob --prefix --cwd --dir --directory "
    "--manifest-path --features --package --filter --project --config --settings --python --target "
    "--workspace --file --platform --profile --env-file --rootdir --parallel --verbosity --tests "
    "--test-dir -I -L -cp -classpath -project -workspace -scheme -configuration -destination"
)
QUIET_FLAGS = re.compile(
    r"-[qvxsy]+\d?$|--(?:quiet|silent|verbos\w+|tb|color|no-color|no-header|yes|short|stat)\b"
    r"|--(?:no-?capture|showlocals|full-trace|stacktrace|info|debug|maxfail|durations|log-level)\b"
    r"|-r[aAfE]+$|-count[= ]1$|-\d+$|--nologo|-v \w+$"
)
QUIET_VARIABLES = re.compile(
    r"\w{0,40}(?:BACKTRACE|DEBUG|VERBOSE|UNBUFFERED|COLOR|_LOG|LOG_LEVEL)="
)
# Each picks some of the tests.
NARROWING = (
    *("-k", "-m", "-run", "-t", "--grep", "-Dtest", "--tests", "--filter", "--testNamePattern"),
    *("-short", "--lib", "--lf", "--last-failed", "--onlyChanged", "--shard", "-Dgroups", "--tag"),
)
# Each names the part of a workspace to work on.
PART_FLAGS = _words("-p -pl --package --filter --workspace --project")

ROLES: dict[str, Role] = {
    **dict.fromkeys(
        _words(
            "ls cat head tail less more nl wc echo printf pwd which whereis type command file stat "
            "tree diff cmp sort uniq cut tr awk sed jq yq xargs tee true false : test [ sleep wait "
            "date whoami id uname hostname printenv env ps pgrep top df du free lsof ss netstat od "
            "xxd basename dirname realpath readlink set exit read clear history man column uptime "
            "pg_isready nproc ldd strings journalctl popd Select-Object"
        ),
        "look",
    ),
    **dict.fromkeys(_words("rg grep egrep fgrep ag ack find fd locate"), "search"),
    **dict.fromkeys(_words("patch apply_patch applypatch ed vi vim nano"), "edit"),
    **dict.fromkeys(_words("cd pushd Set-Location"), "cd"),
    **dict.fromkeys(_words("jest mocha ava karma cypress tox nox rspec phpunit bats"), "test"),
    **dict.fromkeys(
        _words("make gmake ninja gcc g++ cc c++ clang clang++ javac rustc tsc webpack msbuild"),
        "build",
    ),
    **dict.fromkeys(
        _words(
            "ruff flake8 mypy pyright black isort prettier biome rubocop gofmt shellcheck "
            "staticcheck pre-commit clang-tidy clang-format phpstan py_compile compileall"
        ),
        "lint",
    ),
    **dict.fromkeys(
        _words(
            "export unset source . mkdir touch cp mv ln chmod chown rm rmdir kill pkill "
            "killall tar unzip ulimit virtualenv cmake protoc createdb ssh-add ldconfig eval"
        ),
        "set-up",
    ),
}
# Tried in order on the words of a subcommand, and of a script's or a program's name.
VERBS: tuple[tuple[Role, frozenset[str]], ...] = (
    ("search", _words("grep ls-files")),
    ("edit", _words("apply stash restore revert cherry-pick")),
    (
        "look",
        _words(
            "status diff log logs show list ls ps info view inspect blame branch remote rev-parse "
            "describe freeze version versions help search outdated why images doc docs"
        ),
    ),
    ("install", _words("install add i ci sync get require")),
    (
        "set-up",
        _words(
            "up start restart serve server daemon stop clone pull rebase submodule init setup "
            "bootstrap prepare configure config create venv generate gen codegen migrate seed "
            "makemigrations upgrade update download vendor login enable activate use clean tidy "
            "rebuild lock service ctl ctlcluster uninstall remove shell local global default"
        ),
    ),
    ("test", _words("test tests spec e2e verify nextest")),
    ("lint", _words("lint vet clippy fmt format typecheck check validate analyze analyse")),
    ("build", _words("build compile package assemble")),
)
NAME_ENDINGS: tuple[tuple[Role, tuple[str, ...]], ...] = (
    ("test", ("test", "tests")),
    ("lint", ("lint", "fmt", "format")),
)

WORKERS = frozenset(
    {"pytest", "vitest", *INTERPRETERS, *WITH_SUBCOMMANDS}
    | {name for name, role in ROLES.items() if role in ("test", "build", "lint")}
)
# The jobs that a project has commands of record for, by the words of a command's name.
Job = Literal["test", "lint", "format", "types", "build", "generate", "other"]
JOB_WORDS: tuple[tuple[Job, frozenset[str]], ...] = (
    ("types", _words("typecheck typechecks types type tsc mypy pyright")),
    ("format", _words("fmt format gofmt prettier black isort")),
    ("generate", _words("generate gen codegen protoc makemigrations")),
)
# The exit code 1 of these is an answer, and no failure.
ASKERS = _words("diff cmp test [ which command type pgrep lsof")
FILE_MAKERS = _words("mkdir touch")

# Where a tool's input is a JSON object, the keys that hold each thing.
COMMAND_KEYS = ("command", "cmd")
PATH_KEYS = ("file_path", "path", "filePath", "target_file")
NEW_TEXT_KEYS = ("new_string", "new_str", "newString", "content", "file_text", "insert_text")

# Of a call's parameters, those that name its folder.
FOLDER_KEYS = ("workdir", "dir_path", "directory", "cwd")
LEAVES_THE_SANDBOX = re.compile(r"(?i)\w*(?:disable_?sandbox|escalated\w*)=true|\w+=\w*escalated")
SOURCE_FILE = re.compile(r"[^\s=]+\.(?:py|go|rs|rb|php|java|kt|c|cc|cpp|h|[cm]?[jt]sx?)(?:::\S+)?")
