"""Which of the installer's variables the unit gets. A user manager has none of a shell's."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

PATHS = """
    CLAUDE_CONFIG_DIR CODEX_HOME CODEX_SQLITE_HOME GEMINI_CLI_HOME GEMINI_CLI_SYSTEM_SETTINGS_PATH
    COPILOT_HOME PI_CODING_AGENT_DIR PI_CODING_AGENT_SESSION_DIR
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME
    SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE CODEX_CA_CERTIFICATE
    CLAUDE_CODE_CLIENT_CERT GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG
    AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_CA_BUNDLE PGPASSFILE PGSERVICEFILE
    NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR GIT_CONFIG_GLOBAL
""".split()
PATH_LISTS = "PATH SSL_CERT_DIR XDG_CONFIG_DIRS XDG_DATA_DIRS".split()
URLS = """
    HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy
    ANTHROPIC_BASE_URL ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_VERTEX_BASE_URL OPENAI_BASE_URL
    GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL
""".split()
WORDS = """
    NO_PROXY no_proxy NODE_USE_SYSTEM_CA LANG LC_ALL LC_CTYPE TZ
    ANTHROPIC_MODEL ANTHROPIC_VERTEX_PROJECT_ID CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_AUTOUPDATER DO_NOT_TRACK
    GEMINI_MODEL GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION GOOGLE_GENAI_USE_VERTEXAI
    CLOUD_ML_REGION AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION OPENCODE_DB
    PGHOST PGPORT PGUSER PGDATABASE PGSERVICE PGSSLMODE PGSSLROOTCERT PGSSLCERT
""".split()

CONTROL_OR_NOT_UTF8 = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
# A user's name, a query, or a part of the path that is long enough to be a key.
_CREDENTIAL_IN_URL = re.compile(r"[@?#]|[^/]/[\w-]{20,}")
_CLIENTS_SECRET = re.compile(
    r"(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|GOOGLE|AWS|AZURE)_(\w+_)?"
    r"(KEY|KEY_ID|TOKEN|TOKEN_BEDROCK|SECRET|PASSPHRASE|HEADERS)|\w+_API_KEY|PGPASSWORD"
)


class Environment(NamedTuple):
    carried: dict[str, str]
    left_out: list[str]
    """The names of those that a job may need, but that do not belong in a unit."""


def environment_for_unit(installers: Mapping[str, str]) -> Environment:
    carried, left_out = {}, []
    for name, value in sorted(installers.items()):
        if not value:
            continue
        if name in (*PATHS, *PATH_LISTS, *URLS, *WORDS):
            value = _from_any_folder(name, value)
            may_be_secret = name in URLS and _CREDENTIAL_IN_URL.search(value)
            if may_be_secret or CONTROL_OR_NOT_UTF8.search(value):
                left_out.append(name)
            elif value:
                carried[name] = value
        elif _CLIENTS_SECRET.fullmatch(name):
            left_out.append(name)
    return Environment(carried, left_out)


def _from_any_folder(name: str, value: str) -> str:
    if name in PATHS:
        return os.path.abspath(os.path.expanduser(value))
    if name in PATH_LISTS:
        # A relative one would find programs in whatever folder a job works in.
        folders = map(os.path.expanduser, value.split(os.pathsep))
        return os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))
    return value
