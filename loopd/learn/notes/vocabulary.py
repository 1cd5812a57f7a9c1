"""The everyday words of notes. Any other word is taken to name something."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A clause that begins with one of these tells its reader what to do.
ORDERS = _words(
    "activate add always apply ask avoid await boot bring bump call cd change check clear "
    "configure copy create declare define delete disable do don't drop edit enable ensure export "
    "fetch freeze generate give ignore import include increase initialise initialize install "
    "invoke keep kill launch leave load look lower make mark mock move name never omit open pass "
    "pin point prefer prefix prepend pull put quote raise re-run read rebase rebuild regenerate "
    "register reinstall remember remove rename replace rerun reset restart retry run seed select "
    "set sign skip source specify start stop store stub switch treat try turn unset update upgrade "
    "use wait wrap write"
)
# They say little about which thing a note is about.
GENERAL = (ORDERS - _words("cd mock seed stub rebase")) | _words(
    "able actually afterwards already another anything apparently around back because before after "
    "both bit case come correct correctly current currently default different directory each else "
    "enough even everything everywhere exist existing expect file find fine first folder follow "
    "following form format found get given good got handle help instead itself just kind later "
    "least let like live look lot made machine many matching mean more most much must necessary "
    "new next often once one only order other otherwise out over own place plain point present "
    "project proper properly quite rather repo repository right same say see seem since some "
    "something still such sure take tell temporary temporarily than then thing think through "
    "throughout time too try under until up usual value very via want way well went whenever "
    "while whole work working yet yourself codebase step command tool field column unit "
    "ahead almost along although among anyone appear area aware bad basically best better big "
    "careful cause easy either ever everyone exactly extra fact few forget fresh fully goes going "
    "inside involve issue know large less likely little long manner might obvious part per "
    "possible pretty problem raw real reason related several simply small someone sometimes soon "
    "sort special step stuff though together top totally true turn typical unlike whatever within"
)
# They carry no meaning of their own, beyond those in `loopd.learn.words`.
EMPTY = _words(
    "important really again all any every tip fyi now because if when whenever which what who "
    "where but they them their there's it's that's you'll you're i've we've would could may might "
    "got gets require requires required requiring running ran used uses otherwise e.g i.e about "
    "me us anymore nb heads-up gotcha please pls btw "
    "der die das den dem ein eine einen und oder ist sind mit von vor zu im für muss müssen immer "
    "le la les un une des du de et ou est sont avec pour dans il faut toujours en "
    "el los las una y es son con para por que hay siempre o os um uma com em se sempre"
)
# Each word of a row stands for its first.
SYNONYMS = (
    "store keep kept hold held save saved represent express record persist",
    "money amount price monetary currency",
    "integer int ints",
    "start launch boot spin",
    "missing absent lack",
    "directory dir folder",
    "database db",
    "postgres postgresql",
    "virtualenv venv",
    "generate regenerate autogenerate auto-generate",
    "change edit modify touch alter",
    "delete remove",
    "dependency dependencies dep deps",
    "config configuration",
    "environment env",
    "variable var",
    "test spec suite",
    "lint linter",
    "commit committing committed",
    "hand manually",
    "before prior",
    "timestamp date datetime",
    "id ids identifier",
    "millisecond ms",
    "serial serially sequential sequentially",
    "parallel concurrently",
)
# A project uses one of each row, so a note that swaps them overrules the other.
RIVALS = (
    "npm pnpm yarn bun",
    "pip uv poetry pipenv conda",
    "jest vitest mocha",
    "mvn gradle",
    "main master",
    "tabs spaces",
    "serial parallel",
)
# A point that names only the parts of a piece of work, and how they stand, is a report.
WORK = _words(
    "approval branch bug ci cleanup code comment commit coverage description details diff docs "
    "documentation feature feedback fix flag gotcha implementation message module note pr qa "
    "refactor release report review reviewer sign-off staging status summary task test ticket"
)
PROGRESS = _words(
    "anything approved complete deployed done everything finished here last left mention merged "
    "minor nothing now pending progress pushed ready remaining see shipped small today trivial "
    "unknown unrelated untested verified waiting worth written"
)

NEGATIONS = _words(
    "not no never don't dont doesn't didn't won't can't cannot shouldn't mustn't isn't aren't "
    "wasn't weren't neither nor nicht nie niemals kein keine keinen jamais pas não nao nunca non "
    "niet nooit не нет никогда нельзя"
)
UNSPACED_NEGATIONS = "不要|不用|不能|不再|禁止|请勿|請勿|ない|ません|마세요|금지"
# These turn a clause around as "do not" would.
SHUNNING = _words(
    "avoid skip omit disable unset uninstall ignore stop forget pointless useless unnecessary "
    "obsolete outdated deprecated harmful dangerous unsafe wrong forbidden banned rarely seldom"
)
# One of these in a note and not in another may be all the difference.
TURNING = _words(
    "only unless except off delete drop revert less fewer false true optional last until bad"
)

# What an error is about, in the words that a note would use.
TOPICS = {
    r"\b6379\b": "redis",
    r"\b5432\b|psycopg|\bpg::": "postgres database",
    r"\b3306\b": "mysql mariadb database",
    r"\b27017\b": "mongo mongodb database",
    r"\b5672\b": "rabbitmq",
    r"\b9092\b": "kafka",
    r"\b9200\b": "elasticsearch opensearch",
    r"eaddrinuse|already in use|already allocated": "port",
    r"eacces|permission denied": "chmod chown executable permission",
    r"out ?of ?memory|\bheap\b|\boom": "memory heap xmx",
    r"timed? ?out|deadline exceeded": "timeout",
    r"certificate|x509": "cert ca ssl tls",
    r"(?:relation|table|column)\b.*(?:not exist|unknown)|no such (?:table|column)": "migration",
    r"class file|release version|source release|\bjvm\b|\bjdk\b": "java jdk",
}
# Most errors have some of these, so they do not tell which one a note is about.
ERROR_WORDS = _words(
    "error err fatal fail failed failure exception warning found find named module command line "
    "bash sh zsh usr bin such cannot could unable invalid unknown unexpected expected undefined "
    "missing exit code status exist exists denied refused detected occurred got while during home "
    "environment valid run build"
)
