"""Made-up commands. The password in them is a plain word, which no redaction could know."""

import pytest

from loopd.learn.shell.hide_values import line_without_credentials, without_credentials


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("DB_PASSWORD_STAGING=swordfish pytest", "DB_PASSWORD_STAGING=… pytest"),
        ("unzip -P swordfish a.zip", "unzip -P … a.zip"),
        ("unzip -P 4711 a.zip", "unzip -P … a.zip"),
        ("unzip -P sword.fish a.zip", "unzip -P … a.zip"),
        ("STAGING=swordfish make test", "STAGING=… make test"),
        ("mysql -pswordfish", "mysql -p…"),
        ("psql postgres://ann:swordfish@db/shop", "psql postgres://…@db/shop"),
        ("X=wJalrXUtnF/K7MDENG/bPxRf pytest", "X=… pytest"),
    ],
)
def test_the_name_is_shown_and_the_value_is_not(command, shown):
    assert without_credentials(command) == shown


@pytest.mark.parametrize(
    "command",
    [
        "export STAGING='a swordfish b'",
        "env STAGING=a\\ swordfish pytest",
        "X=$(printf swordfish | base64) pytest",
        "sudo -E X=swordfish make",
        "ACCOUNT=swordfish DB_ROOT=swordfish DB_TEST=swordfish make",
        "make test X=swordfish",
        "mvn test -Dstaging=swordfish",
        "JAVA_OPTS='-Dx=swordfish -Xmx2g' mvn test",
        "pytest --staging swordfish",
        "pytest --staging=swordfish",
        "pytest -S swordfish",
        "docker run -e X=swordfish app",
        "docker build --build-arg X=swordfish .",
        "docker login -u ann -p swordfish",
        "docker exec db mysql -p swordfish",
        "sshpass -p swordfish ssh db",
        "redis-cli -a swordfish ping",
        "redis-cli auth swordfish",
        "7z x -pswordfish a.7z",
        "openssl enc -d -k swordfish -in a.enc",
        "curl -H 'X-Thing: swordfish' https://example.com",
        "curl -u ann:swordfish https://example.com",
        "curl https://example.com/a?sig=swordfish",
        "git clone https://swordfish@example.com/a.git",
        "pip install --index-url https://a:swordfish@example.com/simple left",
        "pip install git+https://a:swordfish@example.com/a.git",
        "npm config set //example.com/:_authToken swordfish",
        "aws configure set thing swordfish",
        "kubectl --token swordfish apply",
        "doppler run --token swordfish -- pytest",
        "npm run unlock -- swordfish",
        "cargo run swordfish",
        "./unlock.sh swordfish",
        "python unlock.py swordfish",
        "vault login swordfish",
        "echo swordfish | sudo -S make",
        "psql -c \"ALTER ROLE a PASSWORD 'swordfish'\"",
        "sqlplus ann/swordfish@db",
        "X='unclosed swordfish pytest",
    ],
)
def test_a_plain_word_is_hidden_wherever_it_could_be_a_password(command):
    assert "swordfish" not in without_credentials(command)


@pytest.mark.parametrize(
    "command",
    [
        "TZ=UTC CI=1 PYTHONPATH=src uv run pytest -q tests/test_auth.py::test_login",
        "git -C repo status --short",
        "python tests/runtests.py --settings=test_sqlite --parallel 1 basic",
        "DJANGO_SETTINGS_MODULE=shop.settings LC_ALL=C.UTF-8 python -m pytest -k 'auth and slow'",
        "NODE_OPTIONS=--max-old-space-size=4096 npm run build:prod",
        "export PATH=$HOME/.local/bin:$PATH",
        "export JAVA_HOME=/usr/lib/jvm/java-17-openjdk-amd64",
        "sudo apt-get install -y libssl-dev python3.12-venv",
        "pip install 'numpy<2' setuptools==59.8.0 -e .",
        "docker compose up -d db redis",
        "cd backend && go test -race -tags integration ./...",
        "gcc -std=c99 a.c -o app -lm",
        "GITHUB_TOKEN=$TOKEN cargo test -p core --features tls",
        "mise run lint",
        "mise exec -- go test -run 'TestA|TestSum$' ./...",
        "cp .env.example .env",
        "DATABASE_URL=postgres://localhost:5432/shop bundle exec rspec",
    ],
)
def test_a_useful_command_stays_whole(command):
    assert without_credentials(command) == command


def test_a_word_that_the_error_names_is_shown_but_not_as_a_password():
    assert without_credentials("UI=kiosk make", "only kiosk is built") == "UI=kiosk make"
    assert without_credentials("PW=kiosk make", "only kiosk is built") == "PW=… make"


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("os.environ['STAGING'] = 'swordfish'", "os.environ['STAGING'] = '…'"),
        ('connect("db", "swordfish", 918273)', 'connect("db", "…", …)'),
        ("settings.configure(SECRET_KEY='a.b')", "settings.configure(SECRET_KEY='…')"),
        ("login()  # it is swordfish", "login() …"),
        ("export STAGING=swordfish", "export STAGING=…"),
        ("unzip -P swordfish a.zip", "unzip -P … a.zip"),
        ("swordfish", "…"),
        ("'PASSWORD': 'swordfish',", "'PASSWORD': '…',"),
        ("sys.path.insert(0, 'src')", None),
        ("os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'test_sqlite')", None),
        ("require('dotenv').config()", None),
    ],
)
def test_a_script_line_is_treated_alike(line, shown):
    assert line_without_credentials(line) == (shown or line)
