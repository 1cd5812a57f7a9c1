"""The secrets that need no telling name: those at a known place, or of a known shape.

Each row's `example` shows a secret between « and ». It is the row's test, and the marks keep
secret scanners off this file.
"""

import re
from functools import cached_property

from loopd.record.secret_links import ASSIGN, QUOTE, STRING
from loopd.record.secret_values import HARMLESS, Look


# It is no dataclass, whose import would slow each of Cursor's hooks by a fifth.
class Rule:
    """Where `pattern` matches, its group `secret` goes, if it looks as secret as `needs` says.

    A group `name` must name a secret. The rule is tried only within `reach` characters of one of
    the lower-case `hints`.
    """

    def __init__(
        self,
        hints: tuple[str, ...],
        pattern: str,
        example: str,
        reach: int = 500,
        needs: Look = Look.HARMLESS,
    ) -> None:
        self.hints, self.pattern, self.example = hints, pattern, example
        self.reach, self.needs = reach, needs

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.ASCII)


_ARGUMENT = (
    rf"(?P<quote>{QUOTE})?(?!{HARMLESS}|[-<>|&;])"
    r"(?P<secret>(?(quote)(?:(?!(?P=quote))[^\n]){1,512}|[^\s\"'`]++))"
)
_SAME_COMMAND = r"(?:[^\n|;&]|\\\n)"
_PRINTED = rf"\b(?:echo|printf)(?: -\w+| [\"']?%s(?:\\n)?[\"']?)? {_ARGUMENT}(?:{QUOTE})? ?"
# After `NAME=value`, these show that the rest of the line is a command and no part of the value.
_COMMAND_WORDS = (
    "run|test|build|install|exec|start|serve|deploy|apply|migrate|push|publish|login|list|status"
    "|make|npm|npx|yarn|pnpm|node|cargo|python|pytest|docker|git|psql|mysql|bash|sudo|rails|just"
)
_LOGIN_CALLS = "login authenticate connect connection wifi.begin mysqli pdo ftp bind_s".split()
# A command that reads a secret from its standard input.
_READS_SECRET = (
    r"(?:--(?:pass|token|secret|key|api)[\w-]{0,20}-(?:stdin|fd)|--with-(?:token|api-key)"
    r"|\bsudo(?: -\w+)? -\w{0,3}S|\b(?:(?:ch|smb)?passwd|cryptsetup|kinit)\b(?<!/passwd)"
    r"|\b(?:docker|podman|vault|auth|registry) login\b|\bsecrets? (?:set|put|create|versions add))"
)
_STDIN_HINTS = (
    *("-stdin", "-fd", "--with-", "sudo -", "passwd", "cryptsetup", "kinit", " login"),
    *("secret set", "secret put", "secret create", "secrets create", "secrets versions"),
)


def _after(program: str) -> str:
    """The words of one command, up to a flag. It stops at a repeat, so no text is read twice."""
    return rf"(?<![\w-])(?:{program})(?= )(?:(?!{program}){_SAME_COMMAND}){{0,300}}? "


def _short_flag(programs: str, flag: str, example: str) -> Rule:
    """The last resort: a short flag means a password only to its own programs."""
    names = programs.split(", ")
    hints = tuple(f"{name} " for name in names)
    return Rule(hints, f"{_after('|'.join(names))}{flag}{_ARGUMENT}", example)


def _token(hints: str, pattern: str, example: str) -> Rule:
    """A secret that is known by its own shape, wherever it stands."""
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"
    return Rule(tuple(hints.split()), rf"{start}(?P<secret>{pattern})", example)


_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_END = r"-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_BASE64 = r"[A-Za-z0-9+/=]"

_PLACES = (
    Rule(
        ("://",),
        rf"://[^\s:/@\"']{{0,200}}+:(?!{HARMLESS}|\d{{1,5}}[/?])"
        r"(?P<secret>(?:[^\s\"'/]{1,256}|(?:(?!://)[^\s\"'@]){1,64}))@(?=[\w\[$])",
        "postgres://app:«p@ss»@db:5432/shop",
    ),
    Rule(
        ("://",), r"://(?P<secret>[\w-]{24,256}+)@", "https://«0a1b2c3d4e5f»«0a1b2c3d4e5f»@host/1"
    ),
    Rule(
        ("@tcp(",),
        rf"\w:(?!{HARMLESS})(?P<secret>[^\s\"':]{{1,128}})@tcp\(",
        "app:«swordfish»@tcp(db:3306)/shop",
    ),
    Rule(
        (
            "hook/",
            "hooks/",
            "hooks.",
            "/reset",
            "/invit",
            "/verif",
            "/confirm",
            "/magic",
            "/activat",
            "code=",
        ),
        r"://[^\s\"']{0,80}?(?:hook|/(?:reset|invit|verif|confirm|magic|activat)|[?&](?=code=))"
        r"[^\s\"':]{0,80}?[/=](?P<secret>[\w-]{20,}+)(?![.\w-]\w)",
        "https://host/reset/«a9Xk2mQp»«7Lw4Zr8TbN3c»",
        needs=Look.GENERATED,
    ),
    Rule(
        ("export ", "session="),
        r"\b[A-Z][A-Z\d_]{1,60}+(?<!ID)(?<!SHA)(?<!HASH)(?<!SUM)(?<!PUBLIC_KEY)=[\"']?"
        r"(?P<secret>(?!/)[\w+/-]{24,}+={0,2})(?![^\s\"'])",
        "export ANYTHING=«a9Xk2mQp7Lw4»«Zr8TbN3cV5dF»",
        reach=200,
        needs=Look.GENERATED,
    ),
    Rule(
        ('"kty"',),
        r'"(?:k|d|p|q|dp|dq|qi)": ?"(?P<secret>[\w-]{20,}+)',
        '{"kty": "oct", "k": "«a1b2c3d4e5»«f6g7h8i9j0»"}',
        reach=3000,
    ),
    Rule(
        ("?key=", "&key=", "&sig=", "?sig="),
        r"[?&](?:key|sig)=(?P<secret>[^\s&\"'#)]{6,}+)",
        "https://host/v1?key=«a1b2c3d4»&page=2",
        needs=Look.ODD,
    ),
    Rule(
        (": |\n", ": |-\n", ": >\n", ": >-\n"),
        r"(?i:password|passphrase|secret): [|>]-?\n ++(?!\[|\$|\{)(?P<secret>[^\n]++)",
        "passphrase: >-\n  «seven grey owls»",
    ),
    Rule(
        ("cookie", "curl "),
        rf"(?:(?i:cookie)(?:{QUOTE})?[:,] ?|(?:--cookie|{_after('curl')}-b) )(?:{QUOTE})?"
        rf"[\w.-]{{1,60}}=(?!{HARMLESS})(?P<secret>[^\n\"'\\]{{8,}}+)",
        "-H 'Cookie: sid=«a1b2c3d4; theme=dark»'",
    ),
    Rule(
        ("identified ",),
        rf"(?:IDENTIFIED (?:WITH \w{{1,40}} )?BY (?!PASSWORD|RANDOM)"
        rf"|identified (?:with \w{{1,40}} )?by (?=')){_ARGUMENT}",
        "CREATE USER app IDENTIFIED BY '«swordfish»'",
    ),
    Rule(
        tuple(f"{call}(" for call in _LOGIN_CALLS),
        rf"(?i:{'|'.join(_LOGIN_CALLS)})\((?:(?:{STRING}|\$?\w{{1,40}}), ?){{1,2}}"
        rf"(?={QUOTE}){_ARGUMENT}",
        'smtp.login("ann", "«hunter2»")',
        needs=Look.ODD,
    ),
    Rule(
        ("crypt(", "hashpw(", "crypt.hash", "jwt.", "hmac"),
        r"(?:(?:\b[bs]?crypt|hashpw|bcrypt\.hash\w{0,4}|hmac\.new)\(b?"
        r"|(?:jwt\.(?:sign|verify|encode|decode)|createHmac)\("
        rf"(?:\{{[^{{}}]{{0,200}}\}}|[^,(){{\n]{{1,60}}), ?)"
        rf"(?={QUOTE}){_ARGUMENT}",
        "jwt.sign(claims, '«swordfish»')",
        needs=Look.WORD,
    ),
    Rule(
        (" password", "as the token", "as the api key"),
        r"(?<![^\s\"'`])(?=\S{0,80}[\d\"'`])(?P<secret>[^\s\"'`]{6,200}+)[\"'`]? [ai]s "
        r"(?:(?:(?:the|my|your|our) (?:\w{1,20} )?)?password|the token|the API key)"
        r"(?! ?(?:field|file|hash|manager))",
        "Use `«swordfish»` as the root password",
        reach=250,
        needs=Look.WORD,
    ),
    Rule(
        ('value":', 'value\\":', "value':", 'value="'),
        rf"value{ASSIGN}(?={QUOTE}){_ARGUMENT}{QUOTE},? ?(?:{QUOTE})?(?:name|key){ASSIGN}"
        rf"{QUOTE}(?P<name>[\w.-]{{1,60}})",
        '{"value": "«swordfish»", "name": "DB_PASSWORD"}',
    ),
    # Standard input
    Rule(
        ("> /", "> ~", "> .", "> secret", "| tee "),
        rf"{_PRINTED}(?:>>?|\| ?(?:sudo )?tee) ?"
        r"(?:\S{0,200}/)?(?P<name>[\w.-]{1,60}?)(?:\.txt)?(?![^\s;])",
        "echo «swordfish» > /run/secrets/api_token",
        reach=250,
        needs=Look.WORD,
    ),
    Rule(
        _STDIN_HINTS,
        rf"{_PRINTED}\|(?:\s|\\\n){{0,20}}{_SAME_COMMAND}{{0,200}}?{_READS_SECRET}",
        "echo «swordfish» | docker login --password-stdin",
    ),
    Rule(
        _STDIN_HINTS,
        rf"{_READS_SECRET}{_SAME_COMMAND}{{0,200}}?"
        rf"(?:<<< ?|<<-? ?[\"']?\w{{1,20}}[\"']?\n\s{{0,20}}){_ARGUMENT}",
        "gh auth login --with-token <<< «swordfish»",
    ),
    # A user and a password
    Rule(
        ("curl ", "http -a ", "http --auth "),
        rf"{_after('curl|http(?= -)')}(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]|-a |--auth )"
        rf"(?:{QUOTE})?[^\s:\"']{{0,100}}:(?!//|[`,;)]\.?(?!\S)|{HARMLESS})(?P<secret>[^\s\"'\\]++)",
        "curl -s -u me:«swordfish» https://host",
    ),
    Rule(
        ("curl ",),
        rf"{_after('curl')}(?:-[a-zA-Z]{{0,4}}u ?|--user[ =])(?:{QUOTE})?(?!{HARMLESS})"
        r"(?P<secret>[^\s:\"']{6,}+):(?:[xX]|api_token|x-oauth-basic)?(?![^\s\"'\\`,;)])",
        "curl -u «swordfish»: https://host",
    ),
    Rule(
        ("-u ", "--user", "/user:"),
        r" (?:-[uU] |--user(?:name)? |/user:)"
        r"(?:\S{1,80} -[pP] ?|[\w.@-]{1,80}[,:%]|(?<=:)\S{1,80} )"
        rf"(?![\d.:]+(?:/\w+)?\s|/){_ARGUMENT}",
        "anytool -u ann -p «hunter2»",
        needs=Look.ODD,
    ),
    Rule(
        (" -p ", " /p "),
        r"(?<!mkdir) [-/][pP] [\"']?(?P<secret>(?:[A-Z][a-z]{3,}+[_-]?){1,3}\d{2,4})(?![^\s\"'])",
        "anytool -p «Harbor2021»",
        reach=100,
        needs=Look.ODD,
    ),
    Rule(
        ("pgpass", ":5432:"),
        rf"[\w*]:(?:\d{{4,5}}|\*):[\w*-]{{1,60}}:[\w*.@-]{{1,60}}:{_ARGUMENT}",
        "db:5432:*:app:«swordfish»",
    ),
    Rule(
        ("password=", "secret=", "phrase", "mnemonic"),
        r"(?m)^(?P<name>\w{1,60})(?: ?= ?|(?:(?<=phrase)|(?<=mnemonic)): )"
        rf"(?!.{{0,200}}\b(?:{_COMMAND_WORDS})\b)"
        r"(?P<secret>[a-z]{3,20}(?: [a-z]{3,20}){2,23})$",
        "JWT_SECRET=«seven grey owls»",
        reach=250,
        needs=Look.WORD,
    ),
    Rule(
        ("-pass",),
        rf"-pass(?:in|out|word)? [\"']?pass:{_ARGUMENT}",
        "openssl rsa -passin pass:«swordfish»",
    ),
    _short_flag("mysql, mysqldump, mysqladmin, mariadb, 7z, 7za, unrar", "-p", "7z x -p«x1»"),
    _short_flag(
        "docker login, podman login, registry login, az login, oc login, cf login, mongo, mongosh, "
        "mongodump, mongorestore",
        "-p ?",
        "oc login -p «x1»",
    ),
    _short_flag("sshpass", "(?<=sshpass )-p ?", "sshpass -p «x1» ssh -p 22 host"),
    _short_flag(
        "unzip, zip, sqlcmd, osql, isql, bcp, ipmitool, mosquitto_pub",
        "-P ?",
        "unzip -P «x1» b.zip",
    ),
    _short_flag("redis-cli, valkey-cli", "(?:-a|AUTH) ", "redis-cli -a «x1» ping"),
    _short_flag("gh secret", "(?:-b|--body) ", "gh secret set DEPLOY -b «x1»"),
    Rule(
        ("convertto-sec",),
        rf"(?i:ConvertTo-SecureString(?: -String| -AsPlainText| -Force){{0,3}}) {_ARGUMENT}",
        "ConvertTo-SecureString '«swordfish»' -AsPlainText",
    ),
    _short_flag("sqlplus", r"\w+/(?=\S+@)", "sqlplus ann/«x1@db»"),
    _short_flag("rabbitmqctl", r"(?:add_user|change_password) \S+ ", "rabbitmqctl add_user a «x1»"),
    _short_flag("openssl, nuget", "-[kK] ", "openssl enc -k «x1»"),
    _short_flag("snmpwalk, snmpget, snmpset", "-[AXc] ", "snmpget -A «x1»"),
    _short_flag("ssh-keygen", "-[NP] ", "ssh-keygen -N «x1»"),
    _short_flag("ldapsearch, ldapadd, ldapmodify, security", "-w ", "ldapadd -w «x1»"),
    _short_flag("smbclient, rpcclient", r"-U ?[^\s%]{1,80}%", "smbclient -U ann%«x1»"),
    _short_flag("htpasswd", r"(?:-\w?nb\w* |-\w?b\w* \S+ )\S+ ", "htpasswd -b f me «x1»"),
)

_SHAPES = (
    Rule(
        ("private key",),
        rf"(?s)(?P<secret>{_BEGIN}(?:(?!-----BEGIN).){{16,16384}}?{_END})",
        "«-----BEGIN RSA PRIVATE »«KEY-----\nMIIEowIBAAKCAQEA\n-----END RSA PRIVATE KEY-----»",
        reach=17_000,
    ),
    Rule(
        ("private key",),
        rf"(?P<secret>{_BEGIN}(?:\s{{1,20}}[A-Z][\w-]{{1,20}}: [^\n]{{1,80}}){{0,3}}"
        rf"(?:(?:[^A-Za-z]|\\[rn]){{0,20}}?{_BASE64}{{16,}}+){{1,400}}(?:\s{_BASE64}{{1,15}}$)?)",
        "«-----BEGIN PRIVATE »«KEY-----\nMIIEowIBAAKCAQEA7x9k\nMIIEo»",
    ),
    Rule(
        ("private key",),
        rf"(?<![A-Za-z0-9+/=\s\\])(?P<secret>[A-Za-z0-9+/=\s\\]{{16,}}+{_END})",
        "tail:«owIBAAKCAQEA7x9k\nAB==\n-----END EC PRIVATE »«KEY-----»",
        reach=17_000,
    ),
    _token(
        "sk-",
        r"sk-(?:(?:ant|proj|or|svcacct|admin)-|(?=[\w-]{0,30}[A-Za-z0-9]{20}))[\w-]{16,}+",
        "«sk-»«ant-api03-a1b2c3d4e5f6g7h8»",
    ),
    _token(
        "k_live_ k_test_ whsec_",
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}+",
        "«sk_»«live_a1b2c3d4e5f6»",
    ),
    _token(
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        r"(?:gh[pousr]|github_pat)_\w{20,}+",
        "«ghp_»«a1b2c3d4e5f6g7h8i9j0»",
    ),
    _token("glpat- glrt-", r"gl(?:pat|rt)-[\w-]{16,}+", "«glpat-»«a1b2c3d4e5f6g7h8»"),
    _token("akia asia", r"A[KS]IA[A-Z0-9]{16}\b", "«AKIA»«A1B2C3D4E5F6G7H8»"),
    _token(
        "aiza ya29. gocspx-",
        r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}+",
        "«AIza»«a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6q7r»",
    ),
    _token("xox xapp-", r"(?:xox[a-z]|xapp)-[\w-]{10,}+", "«xoxb-»«1234-5678-a1b2c3»"),
    Rule(
        ("hooks.slack", "/webhooks/"),
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{16,}+)",
        "https://hooks.slack.com/services/«T0001/»«B0001/a1b2c3»",
    ),
    _token(
        "npm_ hf_ gsk_ xai- _v1_ shpat_ lin_api_",
        r"(?:npm_|hf_|gsk_|xai-|do[opr]_v1_|shpat_|lin_api_)[A-Za-z0-9]{30,}+",
        "«npm_»«a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6q7r8»",
    ),
    _token(
        "pypi-ag hvs. age-secret",
        r"(?:pypi-Ag|hvs\.|AGE-SECRET-KEY-)[\w-]{24,}+",
        "«pypi-»«AgEIcHlwaS5vcmca1b2c3d4e5f6g7»",
    ),
    Rule(
        (":aa",),
        r"(?<!\d)(?P<secret>\d{8,10}:AA[\w-]{30,}+)",
        "/bot«12345678:»«AAa1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p»/",
    ),
    # What people choose when they must use a capital, a digit and a sign.
    Rule(
        tuple(hint for digit in range(10) for hint in (f"{digit}!", f"#{digit}", f"@{digit}")),
        r"(?P<secret>[A-Z](?<![\w./-].)[a-z]{2,15}+(?:[A-Z][a-z]{2,15}+){0,2}"
        r"(?:\d{2,4}!|@\d{3,4}!?|#\d{2,4}[A-Za-z!]{1,2}))(?![\w=(]|[.-]\w)",
        "Log in as admin / «Harbor21!»",
        reach=2000,
    ),
    _token("sg.", r"SG\.[\w-]{16,64}+\.[\w-]{16,}+", "«SG.»«a1b2c3d4e5f6g7h8.a1b2c3d4e5f6g7h8»"),
    _token(
        "eyj",
        r"(?<!-)(?<![\w-]_)eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+){0,3}",
        "«eyJ»«hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln»",
    ),
)

RULES = (*_SHAPES, *_PLACES)
