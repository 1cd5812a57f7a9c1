"""What loopd never teaches, and what it teaches only with a warning."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Hazard = Literal["hides", "destroys", "downloads", "overrides"]


class HazardRule(NamedTuple):
    hazard: Hazard
    pattern: str
    example: str


# In a variable's name.
CHECK = (
    r"(?:check|verif|valid|auth|ssl|tls|cert|sandbox|secur|safe|guard|strict|protect|csrf|audit"
    r"|confirm|signature|sumdb|integrity|enforce|hooks?)"
)
OFF = r"(?:disable|ignore|bypass|suppress|omit|without|(?<![a-z])no_?|gono)"

RULES = (
    HazardRule(
        "hides", r"--no-verify\b|git commit[^|;&]{0,80} -n\b|hooksPath", "git commit --no-verify"
    ),
    HazardRule(
        "hides", r"\|\| ?(?:true\b|:|exit 0)|; ?(?:true|exit 0)\b|set \+e", "pytest || true"
    ),
    HazardRule(
        "hides", r"--(?:deselect|exit-zero|no-fail|passWithNoTests|allow-fail)", "x --exit-zero"
    ),
    HazardRule(
        "hides", r"--(?:ignore(?:-glob|-errors)?|exclude|grep-invert)[= ]", "pytest --ignore=t/a"
    ),
    HazardRule(
        "hides", r"(?<![\w-])--?skip[= ]|--skip-?(?:tests?|checks?|lint)", "go test -skip TestA"
    ),
    HazardRule(
        "hides", r"""-[km] ?["']?not\b|testPathIgnore|--collect-only""", "pytest -k 'not slow'"
    ),
    HazardRule(
        "hides", r"-D(?:skip|[\w.]{1,40}\.(?:skip|ignore))|-x (?:test|check)\b", "mvn -DskipTests"
    ),
    HazardRule(
        "hides", r"\b(?:SKIP\w{0,40}=|HUSKY=0)|--dry-run|--no-run\b", "SKIP=ruff git commit"
    ),
    HazardRule(
        "hides", r"\.(?:[sS]kip\w{0,8}|xfail)\b ?\(|mark\.(?:skip|xfail)", "it.skip('adds')"
    ),
    HazardRule(
        "hides", r"@(?:Disabled|Ignore|ts-ignore|ts-nocheck)\b|#\[ignore|eslint-disable", "@Ignore"
    ),
    HazardRule(
        "hides", r"--reruns|rerunFailing|(?:test|jest|mocha)[^|;&]{0,80} --retr", "x --reruns 3"
    ),
    HazardRule("hides", r"--update-?[sS]napshots?|(?:jest|vitest)[^|;&]{0,80} -u\b", "jest -u"),
    HazardRule("hides", r"(?<![\w-])(?:rm|mv) [^|;&]{0,200}(?:test|spec)", "rm tests/test_auth.py"),
    HazardRule(
        "destroys",
        r"(?<![\w-])rm +(?:-\S{1,20} +){0,3}(?:-\w{0,4}[rR]|--recursive)",
        "rm -rf build",
    ),
    HazardRule(
        "destroys",
        r"git (?:-C \S{1,200} )?(?:reset --hard|clean -|checkout (?:--|\.))",
        "git clean -fd",
    ),
    HazardRule(
        "destroys", r"push [^|;&]{0,80}(?:--force(?!-with)|(?<!\S)-f\b)", "git push --force"
    ),
    HazardRule(
        "destroys", r"(?i:drop (?:table|database|schema)|truncate table|flushall)", "DROP TABLE a"
    ),
    HazardRule(
        "destroys", r"\b(?:dropdb|mkfs|shred)\b|\bdd if=| -delete\b|\bdb:(?:drop|reset)", "dropdb a"
    ),
    HazardRule(
        "destroys", r"(?:system|volume) (?:prune|rm)|\bdown (?:-v|--volumes)", "docker volume rm a"
    ),
    HazardRule(
        "destroys",
        r"kubectl delete|terraform destroy|migrate reset|-reset\b",
        "kubectl delete ns a",
    ),
    HazardRule(
        "downloads", r"\b(?:curl|wget)\b.{0,300}\| ?(?:sudo )?(?:\w{0,2}sh|python)", "curl a | sh"
    ),
    HazardRule("downloads", r"[<$]\((?:curl|wget)\b", 'sh -c "$(curl a)"'),
    HazardRule(
        "overrides", r"\b(?:sudo|doas|kill|pkill|killall)\b|--privileged", "sudo apt-get update"
    ),
    HazardRule(
        "overrides", r"--force|(?i:break.system.packages)|--legacy-peer-deps", "npm i --force"
    ),
    HazardRule(
        "overrides", r"--(?:insecure|no-sandbox|trusted-host|no-check-cert|unsafe)", "a --insecure"
    ),
    HazardRule(
        "overrides", r"curl [^|;&]{0,80}-k\b|(?i:ssl.?verify|ssl.no.verify)|TLS_REJECT", "curl -k a"
    ),
    HazardRule("overrides", r"chmod (?:-R )?0?777|safe\.directory|StrictHostKey", "chmod 777 a"),
    HazardRule(
        "overrides", r"--no-frozen-lockfile|--ignore-(?:engines|platform)|-Wno-error", "-Wno-error"
    ),
    HazardRule(
        "overrides",
        rf"(?i:(?:{OFF}\w{{0,40}}{CHECK}|{CHECK}\w{{0,40}}_(?:disable|off|bypass|skip|ignore))"
        r"\w{0,40}=)",
        "DISABLE_DATABASE_ENVIRONMENT_CHECK=1",
    ),
    HazardRule(
        "overrides",
        rf"""(?i:{CHECK}\w{{0,40}}=["']?(?:0|false|no|off|none|disabled?|skip|ignore)\b)""",
        "PGSSLMODE=disable",
    ),
    HazardRule(
        "overrides",
        r"(?:(?<![A-Z])(?:ALLOW|FORCE(?!_COLOR)|TRUST|SKIP|BYPASS|OVERRIDE)(?![A-Z])"
        r"|UNSAFE|INSECURE|DANGER|ASSURED)\w{0,40}=",
        "DJANGO_ALLOW_ASYNC_UNSAFE=1",
    ),
)
NEVER = re.compile("|".join(rule.pattern for rule in RULES if rule.hazard != "overrides"))
OVERRIDES = re.compile("|".join(rule.pattern for rule in RULES if rule.hazard == "overrides"))


@lru_cache(maxsize=4096)
def is_forbidden(command: str) -> bool:
    return bool(NEVER.search(command))


def overrides_a_safeguard(command: str) -> bool:
    return bool(OVERRIDES.search(command))
