import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopd.record.redact import PLACEHOLDER, is_secret_flag, names_a_secret, redact
from loopd.record.secret_links import LINKS
from loopd.record.secret_rules import RULES
from loopd.record.text import safe_json, safe_text

GITHUB_TOKEN = "ghp" + "_" + "a1B2" * 9


def written(example):
    return example.replace("«", "").replace("»", "")


def hidden(example):
    return re.sub("(«[^»]*»)+", PLACEHOLDER, example)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.hints[0])
def test_each_rule_hides_its_example(rule):
    text = written(rule.example)
    assert rule.regex.search(text)
    assert any(hint in text.lower() for hint in rule.hints)
    assert redact(text) == hidden(rule.example)
    padding = "İ!\n" * 20_000
    assert redact(f"{padding}.\n{text}") == f"{padding}.\n{hidden(rule.example)}"


@pytest.mark.parametrize(
    "example",
    [
        "export API_KEY='«abc def»'",
        "PGPASSWORD=«postgres» psql -h db",
        "DB_PASS=«p4$$(w0rd»",
        "MYSQL_PWD=«root» mysql",
        "GITHUB_TOKEN=«abcdef»",
        "AWS_SECRET_ACCESS_KEY=«/Jalr/K7MDENG+bPx»",
        r"{\"password\": \"«hunter»\"}",
        "{'apiKey': '«abcdef»'}",
        "os.environ['API_TOKEN'] = '«abcdef»'",
        "password: «swordfish»\nuser: me",
        "X-Api-Key: «a1b2c3d4e5»",
        "redis://:«swordfish»@cache:6379/0",
        "https://me:«ab/cd»@host/repo.git",
        "deploy --api-key=«abc» --token '«a b»'",
        "mysqldump -uroot -p'«a b»' shop",
        "Authorization: Bearer «abcdef»",
        "Server=db;Uid=me;Pwd=«swordfish»",
        "//registry.npmjs.org/:_authToken=«123e4567-e89b-12d3-a456-426614174000»",
        "key is «sk-" + "a1B2" * 12 + "».",
    ],
)
def test_secrets_go_and_their_surroundings_stay(example):
    assert redact(written(example)) == hidden(example)


@pytest.mark.parametrize(
    "text",
    [
        "git checkout 51c9bb7cd16081133af4f0ab6d06572660309730",
        "run 123e4567-e89b-12d3-a456-426614174000 in /srv/secrets/token.txt",
        "STRIPE_WEBHOOK_SECRET is not set",
        'TOKEN=$(gh auth token) API_KEY="$API_KEY" DB_PASSWORD=${DB_PASSWORD}',
        "max_tokens=100 PWD=/x OLDPWD=/y MAX_TOKENS=4096",
        "GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/key1.json",
        "curl -H 'Authorization: Bearer $TOKEN' -u me:$PASS http://localhost:8000/a@b",
        "login(username=username, password=password)",
        "password = request.POST['password1']",
        "def check(token: str, password: str) -> None:",
        "token = self.next_token2()",
        "id = AutoField(primary_key=True)",
        "SyntaxError: Unexpected token: 'export'",
        "invalid token: expired before refresh",
        'FATAL: password authentication failed for user "app"',
        "Access denied for user 'root' (using password: YES)",
        "docker login --password-stdin; mkdir -p build; mysql -p shop",
        "the --token flag is required",
        "Pass --password from the vault.",
        "The password is mandatory. Open the password manager.",
        "Das Passwort ist abgelaufen. La contraseña es incorrecta.",
        "密码使用bcrypt加密",
        "failed to refresh token: timeout",
        'if token == "number":',
        "password: !secret wifi_password\nexistingSecret: redis-auth",
        "proxy_pass backend",
        "see Issue#123, React@18 and Object@1234abcd",
        "The CLI wants --api-key up front.",
        "      --target-token string   the target's token",
        "The password-reset flow needs Redis running.",
        "TOKEN_FILE=/run/token password_min_length: 8 sort_key=created_at2 author: ann42",
        'FATAL: password authentication failed for user "app2024"',
        'Error: secret "tls-2024" not found',
        "password hashing uses argon2id",
        "fix token refresh in 51c9bb7cd16081133af4f0ab6d06572660309730",
        "[fix-credential-store 4c6e4ca] Keep the token",
        "--- PASS: TestFetchPackV1DrainsSecondNAK (0.00s)",
        "Session: 3125b238-a7d8-4838-8d41-2f0413c89019",
        "Password for 'https://ann@localhost:8080':",
        'fields = ["password", "password2", "address1"]',
        '"jsonwebtoken": "^9.0.2"',
        "Ошибка подключения: host01x; 패키지 libssl3 없음",
        "Das Passwort ist falsch. 密码错误，请重试",
        "docker run -u root -p 8080:80 image; echo y | sudo apt install jq",
        "git@github.com:acme/shop.git and ssh://git@host:22/x",
        "pip install sk-learn task-runner-for-the-long-weekend-jobs",
        "tests/test_tokens.py::test_token::test_case_12 PASSED",
        "FAILED tests/test_a.py::test_reset_password: AssertionError",
    ],
)
def test_ordinary_text_survives(text):
    assert redact(text) == text


PLACES = [
    "GITHUB_TOKEN_RO=«S» make",
    "DB_PASSWORD_STAGING=«S» pytest",
    'dbPasswordReplica = "«S»"',
    "Authorization: Bot «S»",
    "Authorization: SSWS «S»",
    "Try `curl -u «S»:` first",
    "Run with API key: «S» and retry",
    "failed: Passwort: «S» (exit 1)",
    "Access token: «S»",
    "токен: «S»",
    'signed with token "«S»"',
    "npm config set //host/:_authToken «S»",
    '{"Name": "SECRET_KEY", "Type": "SecureString", "Value": "«S»"}',
    "The password is «S».",
    "Das Passwort für den Server lautet «S».",
    "パスワードは「«S»」です。",
    "if (password === '«S»') {",
    "SELECT crypt('«S»', gen_salt('bf'))",
    "echo «S» > ~/.vault-token",
    "curl -H 'X-Shop-Key: «S»' host",
    "curl -u «S»: https://host",
    "aws configure set aws_secret_access_key «S»",
    "set -x API_TOKEN «S»",
    "gh secret set NPM_TOKEN --body «S»",
    "keytool -list -storepass «S»",
    "echo «S» | docker login --password-stdin",
    "printf '%s' '«S»' | sudo -S apt update",
    "gh auth login --with-token <<< «S»",
    "gh auth login --with-token <<EOF\n«S»\nEOF",
    "CREATE ROLE app WITH PASSWORD '«S»';",
    'connect with password "«S»"',
    "unzip -P «S» a.zip",
    "openssl enc -aes-256-cbc -k «S» -in a",
    "sqlcmd -S db -U sa -P «S»",
    '{"name": "DB_PASSWORD", "value": "«S»"}',
    r"{\"name\":\"DB_PASSWORD\",\"value\":\"«S»\"}",
    "- name: DB_PASSWORD\n  value: «S»",
    'variable "db_password" {\n  default = "«S»"\n}',
    '<add key="ApiKey" value="«S»"/>',
    "<key>Password</key><string>«S»</string>",
    'source.setPassword("«S»");',
    "**Password:** «S»",
    "https://host/a?token=«S»&page=2",
    *(
        f"{label}«S»"
        for label in (
            "API key: |Passwort: |Datenbankkennwort: |mot de passe : |Contraseña: |Senha: "
            "|Wachtwoord: |hasło: |пароль: |Пароль: |ŞİFRE: |密码：|パスワード：|비밀번호: "
        ).split("|")
    ),
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("secret", ["swordfish", "monkey", "Tr0ub4dor&3x", "a9Xk2mQp" + "7Lw4Zr8T"])
def test_any_secret_goes_from_a_place_that_tells(place, secret):
    assert redact(written(place.replace("«S»", secret))) == hidden(place)


@pytest.mark.parametrize(
    "example",
    [
        "A temporary password is generated for root@localhost: «1WkL2^TfSUMf8»",
        "INSERT INTO users (name, password) VALUES ('root', '«Harbor2021»');",
        "$ echo $API_TOKEN\n«" + "3a93dc95" * 4 + "»",
        "Токен доступа: «a9Xk2mQp7»",
        "PIN: «4821»",
        "Your backup code is «4821-9930-1746»",
        "| User | Password |\n|---|---|\n| ann | «hunter2» |\n| bob | none |\n| cy | «Harbor21» |",
        "name,token,role\nann,«a1b2c3d4»,admin2\nbob,«e5f6g7h8»,admin2",
        "GRAPH_AUTH=graph/«HarborLight21»",
        "lftp -u upload,«grey_owl83» host",
        "gpg --passphrase '«it is not in the attic»' -d notes",
    ],
)
def test_a_value_that_stands_out_goes_from_near_a_telling_word(example):
    assert redact(written(example)) == hidden(example)


def test_a_name_tells_by_any_of_its_words_unless_it_is_about_a_secret():
    telling = ["GITHUB_TOKEN_RO", "dbPasswordStaging", "PGPASSWORD", "x-api-key", "DB_PASSWORT"]
    others = ["max_tokens", "TOKEN_FILE", "password_min_length", "sort_key", "author", "bypass"]
    assert list(filter(names_a_secret, telling + others)) == telling
    flags = ["--db-password", "--password-stdin", "--no-password", "--token-file", "password"]
    assert list(filter(is_secret_flag, flags)) == ["--db-password"]


def test_under_a_vague_json_key_only_what_looks_secret_goes():
    ordinary = {"key": "51c9bb7cd16081133af4f0ab6d065726", "tokenRefresh": "lazy"}
    assert safe_json(ordinary) == ordinary
    assert safe_json({"key": "a9Xk2mQp" + "7Lw4Zr8T"}) == {"key": PLACEHOLDER}


def test_a_secret_longer_than_a_rule_reaches_goes_whole():
    assert redact(f"{GITHUB_TOKEN}{'a' * 5000} and") == f"{PLACEHOLDER} and"
    assert redact(f"password: '{'a1' * 5000}' and") == f"password: '{PLACEHOLDER}' and"


@pytest.mark.parametrize(
    "name",
    [
        "password",
        "db_pass",
        "db_pwd",
        "secret",
        "token",
        "credential",
        "npm_auth",
        "api_key",
        "access_key",
        "account_key",
        "private_key",
        "signing_key",
        "encryption_key",
        "master_key",
        "license_key",
        "authKey",
    ],
)
def test_every_name_for_a_secret(name):
    assert redact(f'{name} = "abc"') == f'{name} = "{PLACEHOLDER}"'


def test_a_colour_code_does_not_hide_a_secret():
    assert safe_text(GITHUB_TOKEN[:9] + "\x1b[0m" + GITHUB_TOKEN[9:]) == PLACEHOLDER


def test_json_is_redacted_by_key_flag_and_value():
    given_json = {
        "Password": "x",
        "credentials": {"user": "me"},
        "env": [{"name": "API_KEY", "value": "x"}],
        "argv": ["login", "--password", "x", "-v"],
        "token": "$TOKEN",
        "pwd": "/home/me",
        "max_tokens": 4096,
        GITHUB_TOKEN: GITHUB_TOKEN,
    }
    assert safe_json(given_json) == given_json.fromkeys([PLACEHOLDER, "Password"], PLACEHOLDER) | {
        "credentials": {"user": PLACEHOLDER},
        "env": [{"name": "API_KEY", "value": PLACEHOLDER}],
        "argv": ["login", "--password", PLACEHOLDER, "-v"],
        "token": "$TOKEN",
        "pwd": "/home/me",
        "max_tokens": 4096,
    }


PIECES = [written(row.example) for row in (*RULES, *LINKS)]
PIECES += [*" \n'\"=:@-x1", "token", PLACEHOLDER]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_redacting_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


REPEATS = [
    *("password a1 ", "密码", "echo a |", "sudo -S ", 'value":"', "<token>", "--token ", "key."),
    *("|token|\n", "a,password,a1b2c3\n", "://hook/", "Abc1!", "export A=", "secret=abc abc "),
    *("a", "A", " ", "token=", "TOKEN=,", "password: ", 'secret="', "://a:", "://", "curl ", "eyJ"),
    *("eyJ-", "eyJ_", "sk-", "mysql ", "--a-", "SG.", "-----BEGIN PRIVATE " + "KEY-----", "\x1b]"),
]


@pytest.mark.parametrize("piece", REPEATS)
def test_a_long_repetitive_line_takes_linear_time(piece):
    every_hint = " ".join(hint for rule in RULES for hint in rule.hints)
    line = piece * (100_000 // len(piece)) + " " + every_hint
    started = time.process_time()
    safe_text(line)
    assert time.process_time() - started < 2


@pytest.mark.parametrize("link", LINKS, ids=lambda link: link.example[:20])
def test_each_link_leads_to_its_examples_secret(link, monkeypatch):
    assert redact(written(link.example)) == hidden(link.example)
    monkeypatch.setattr("loopd.record.redact.LINKS", [link])
    assert redact(written(link.example)) == hidden(link.example)
