import re

import pytest

from loopd.learn.errors.masks import MASKS, NOISE, WORDINGS
from loopd.learn.errors.signature import signature, without_noise


@pytest.mark.parametrize("rule", NOISE, ids=lambda rule: rule.example)
def test_noise_is_cut_off(rule):
    assert re.match(rule.pattern, rule.example)
    assert without_noise(rule.example) == rule.result


@pytest.mark.parametrize("rule", WORDINGS + MASKS, ids=lambda rule: rule.example)
def test_each_rule_rewrites_its_example(rule):
    assert signature(rule.example) == rule.result


SAME = [
    (
        "bash: line 3: rg: command not found",
        "sh: 1: rg: not found",
        "zsh: command not found: rg",
        "/tmp/job_81.sh: line 2: rg: command not found",
        "'rg' is not recognized as an internal or external command,",
        "Error: spawn rg ENOENT",
    ),
    ("/usr/bin/python3: No module named pytest", "ModuleNotFoundError: No module named 'pytest'"),
    (
        'ERR_PNPM_NO_LOCKFILE Cannot install with "ci" as it is at odds with package.json',
        " ERR_PNPM_NO_LOCKFILE  Cannot install with `ci` as it is at odds with <ROOT>/package.json",
    ),
    (
        "dial tcp [::1]:5432: connect: connection refused",
        "Error: connect ECONNREFUSED 127.0.0.1:5432",
        'connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused',
        "PSQLException: Connection to localhost:5432 refused. Check that the hostname is correct",
    ),
    ("read tcp 10.0.0.2:51234: i/o timeout", "read tcp 10.0.0.9:40112: i/o timeout"),
    (
        "Test timed out after 30.5s",
        "Test timed out after 2 minutes",
        "test timed out after 2m 0.5s",
    ),
    ("lock is held by process 812", "lock is held by process 90311"),
    ("pool exhausted after 200 tries", "pool exhausted after 3 tries"),
    ("cannot open /home/a/app/.env", r"cannot open C:\work\app\.env"),
    ("a.c:1:10: fatal error: z.h: No such file", "src/b.c:7:2: fatal error: z.h: No such file"),
    ("a.b.NotConfigured: the key must not be empty", "The key must not be empty."),
    (
        "Entity class shop.Order has no identifier and is not listed in any of the known units",
        "Entity class Cart has no identifier and is not listed in any of the known units",
    ),
]

DIFFERENT = [
    ("HTTP 401 from the API", "HTTP 503 from the API"),
    ("Request failed with status code 401", "Request failed with status code 503"),
    ("The API gave 401", "The API gave 503"),
    ("connect ECONNREFUSED 127.0.0.1:5432", "connect ECONNREFUSED 127.0.0.1:6379"),
    ("address already in use :::3000", "address already in use :::8080"),
    ("No module named 'psycopg'", "No module named 'redis'"),
    ("Cannot find module '@acme/ui'", "Cannot find module '@other/ui'"),
    ("python: command not found", "python2: command not found"),
    ("API_TOKEN is not set", "DATABASE_URL is not set"),
    ("KeyError: 'API_TOKEN'", "KeyError: 'DATABASE_URL'"),
    ("unknown flag: --all", "unknown flag: --force"),
    ("cannot find -lssl", "cannot find -lpq"),
    ("package a.io/x/y is not in std", "package a.io/z/y is not in std"),
    ("exit code 137", "exit code 1"),
]


@pytest.mark.parametrize("lines", SAME, ids=lambda lines: lines[0])
def test_recurrences_share_a_signature(lines):
    assert {signature(line) for line in lines} == {signature(lines[0])}


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_the_cause_is_kept(one, other):
    assert signature(one) != signature(other)


def test_a_signature_is_short_and_lower_case():
    assert signature("Broke " * 10_000) == ("broke " * 40)[:200]
