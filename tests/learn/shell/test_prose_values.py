"""Credentials in the commands that notes and errors quote. All are made up."""

import pytest

from loopd.learn.errors.find import diagnose_message
from loopd.learn.errors.signature import signature
from loopd.learn.shell.hide_values import prose_without_credentials, without_echoes
from tests.learn.lessons.made_up_notes import HARMLESS, URGING, WARNING

GENERATED = "Zq81x" + "Pwm3Lk9aa"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Run PGPW={} ./acme.sh first", GENERATED),
        ("Run PGPW={} ./acme.sh first", "swordfish"),
        ("Run STAGING={} ./acme.sh first", "hunter2"),
        ("Set STAGING={}.", "0f3c9a7e" * 4),
        ("Use DB_PASS={} here", "'open sesame'"),
        ("Use `frob --token {}` here", "swordfish"),
        ("Use frob --as={}, then retry", "hunterXy77q"),
        ("Use unzip -P {} a.zip", "Sesame!23"),
        ("Run ./login.sh {} first", GENERATED),
        ("Use postgres://{}@localhost/shop", "app:swordfish"),
        ("Use curl -u {} localhost", "app:swordfish"),
        ("Command '['frob', '--password', {}]' failed", "'swordfish'"),
        ("Use docker run -e {} app", "DB_PW=swordfish"),
    ],
)
def test_what_could_be_a_credential_is_hidden_and_the_rest_stays(text, secret):
    name = "DB_PW=" if secret.startswith("DB_PW") else ""
    assert prose_without_credentials(text.format(secret)) == text.format(f"{name}…")


@pytest.mark.parametrize(
    "text",
    [
        "Run with TZ=Europe/Berlin",
        "use PROFILE=staging",
        "Set TENANT=acme, SEED=123456789 and PY=python3.",
        "Set AUTH_MODE=basic, max_tokens=4096 and primary_key=True.",
        "Set API_KEY=$API_KEY or TOKEN=<your token>, and KEY_FILE=certs/dev.pem",
        "Use DATABASE_URL=postgres://localhost:5432/shop_test",
        "Run mkdir -p build && pytest -k test_oauth2_login -p no:cacheprovider",
        "Rebase with --onto 3f2a9c1d, since 9fceb02d0ae598e95dc970b74767f19372d61af8 broke it.",
        "Uint8ClampedArray, X509Certificate and toBeInTheDocument fail on x86_64 with TS2345.",
        'Use NODE_OPTIONS="--max-old-space-size=4096" and -DCMAKE_BUILD_TYPE=RelWithDebInfo',
        *HARMLESS,
        *WARNING,
        *URGING,
    ],
)
def test_a_note_stays_useful(text):
    assert prose_without_credentials(text) == text


def test_endless_assignments_are_read_to_their_end():
    assert prose_without_credentials("A=" * 2000 + GENERATED) == "A=…"


def test_an_error_is_masked_and_keeps_its_signature():
    line = f"Error: Command 'STAGING={GENERATED} ./deploy.sh' failed"
    error = diagnose_message(line)
    assert (error.text, error.signature) == (line.replace(GENERATED, "…"), signature(line))


def test_a_plain_word_is_hidden_in_an_error_that_repeats_the_command():
    command = "STAGING=swordfish TZ=UTC ./deploy.sh"
    assert without_echoes(f"'{command}' failed", command) == "'STAGING=… TZ=UTC ./deploy.sh' failed"
