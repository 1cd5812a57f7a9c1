"""The shapes that programs give to their complaints, and tables of well-known messages.

CAUSES, ROUTINE and the wrappers name particular errors, to tell which line of an output matters.
An error that they do not name is still found by its shape. No table here holds a cure.
"""

from typing import NamedTuple

from loopd.learn.errors.masks import LOCATION, SEVERITY


class LineShape(NamedTuple):
    pattern: str
    example: str


# A line with none of these, in lower case, is not looked at.
CUES = (
    "err", "fail", "fatal", "exception", "not ", "n't", "no ", "cannot", "unable", "denied",
    "refused", "timed", "timeout", "panic", "e: ", "missing", "invalid", "unknown",
    "unrecognized", "illegal", "undefined", "unexpected", "unbound", "killed", "segmentation",
    "abort", "exit", "assert", "requir", "already", "exceed", "warning: ", "hint: ", "conflict",
    "reject", "interrupt", "out of", "must", "forbidden", "unauthorized", "unavailable",
    "unreachable", "read-only", "too many", "expired", ", but ", "inconsistent", "incompatible",
    "unsupported", "mismatch", "exclude", "falh", "fehl", "chec", "issue", "ignored by",
)  # fmt: skip
# An unmistakable error has one of these, or else a colon and one of the CUES.
ALARMS = (
    "err", "fail", "exception", "killed", "segmentation", "abort", "no module", "recognized",
    "falh", "fehl", "chec", "issue",
)  # fmt: skip

# Lines that mention errors without being one.
BYSTANDERS = (
    LineShape(
        r"(?i:\[?(?:warn|info|debug|notice)\w*[\]:]|npm (?:warn|notice))|W: ", "warning: no x"
    ),
    LineShape(rf"(?:{LOCATION})(?:warning|note|\w*Warning)\b", "a.c:3:1: warning: unknown pragma"),
    LineShape(
        r"(?:raise|throw|except|catch|return|if|elif|def|class|import|from|with) ", "raise X"
    ),
    LineShape(r"at \S+ ?\(|at \S+:\d|File \"|Traceback \(", 'File "errors.py", line 3, in fail'),
    LineShape(r"\w+\??: \S+[;,]$", "error: string;"),
    LineShape(r"[\[(<. ]*(?i:output (?:exceeded|truncated|too l))", "[Output exceeded the limit]"),
    LineShape(r"[+#\"']|- |//|\d+[:\t-]|\d+ +\|", '+    log("error: no such file")'),
    LineShape(r"[\w.\[\]]+(?: [+:]?= |\((?!\d+,\d+\)|s\)))", 'print("connection refused")'),
    LineShape(r"[^\s:]+\.\w+[:-]\d+[:-](?:\s\s|\t|[^\s\d])", "a.py:3:    raise OSError('denied')"),
    LineShape(
        r".*(?:\.\.\. (?:ok|skipped|expected)| PASSED| SKIPPED)\b|[✓✔]|SKIPPED", "test_error ... ok"
    ),
    LineShape(
        r".*(?:\(ignored\)|, continuing|; continuing|falling back)", "make: Error 1 (ignored)"
    ),
)

# What the system or a tool says when the fault lies outside the code being edited. Lower case.
CAUSES = (
    LineShape(
        r"command not found|(?<=: )not found$|is not recognized as|file not found", "rg: not found"
    ),
    LineShape(r"no such \w+|no module named|does not exist|doesn't exist", "no such table: users"),
    LineShape(
        r"(?:cannot|can't|could not|couldn't|unable to) (?:find (?!symbol|name|value|function|type"
        r"|macro|struct|trait)|load|locate|open|connect|resolve|access|get lock|read \w+ from)",
        "cannot find -lssl",
    ),
    LineShape(
        r"permission denied|not permitted|access (?:is )?denied|read-only file", "access denied"
    ),
    LineShape(r"connection (?:refused|reset)|unreachable|name resolution", "connection refused"),
    LineShape(r"timed out|deadline exceeded|i/o timeout", "context deadline exceeded"),
    LineShape(
        r"already (?:in use|allocated)|no space left|out of memory|too many open", "out of memory"
    ),
    LineShape(
        r"\be(?:noent|acces|perm|conn[a-z]+|addrinuse|notfound|timedout|nospc)\b", "open: eacces"
    ),
    LineShape(
        r"(?:unrecognized|unknown|invalid|illegal|bad|unexpected) (?:\w+ )?(?:option|flag|argument"
        r"|command)|provided but not defined",
        "unknown flag: --all",
    ),
    LineShape(r"is not (?:set|installed)|unbound variable|must be set", "token is not set"),
    LineShape(r"paths are ignored by", "the following paths are ignored by .gitignore"),
    LineShape(
        r"no (?:rule to make|required module|matching (?:version|distribution))|missing (?:script"
        r"|go\.sum)|undefined reference|(?:class|library|package) \S+ (?:was )?not found",
        'missing script: "lint"',
    ),
)

_KIND = r"(?:[\w$]+(?:\.|::|\\))*"
_EXCEPTION = rf"{_KIND}(?:[A-Z]\w*)?(?:Error|Exception)"

# Lines that are errors by their form, whatever the exit code says.
ANNOUNCEMENTS = (
    LineShape(rf"{_KIND}[A-Z]\w*(?:Error|Exception)(?: \[\w+\]| \(\w+\))?(?::|$)", "OSError: full"),
    LineShape(r"(?:\w+(?:\.|::))+[A-Z][a-z]\w+: \w|Exception: ", "db.NotReady: not loaded"),
    LineShape(rf".* \({_EXCEPTION}\)$", "cannot load such file -- pg (LoadError)"),
    LineShape(SEVERITY, "fatal: not a git repository"),
    LineShape(
        r"(?i:error) ?(?:\[\w+\]|[A-Z]*\d+(?: \(\w+\))?)(?: at line \d+)?:", "error[E0463]: x"
    ),
    LineShape(r"\S+ ?: (?i:fatal error|error|fatal)(?: [A-Z]+\d+)? ?: ", "psql: error: no server"),
    LineShape(rf"(?:{LOCATION})(?:fatal )?error\b", "a.c:1:10: fatal error: z.h: No such file"),
    LineShape(r"[a-z]+: \(\d+\) ", "curl: (7) Failed to connect"),
    LineShape(r"panic: |thread '.*panicked|Parse error: ", "panic: no config"),
    LineShape(r"(?:ERR_[A-Z_]+|YN\d{4}:.*rror) ", "ERR_PNPM_NO_SCRIPT Missing script: lint"),
    LineShape(
        r"(?:\w+ )?Error (?:at|response|from) [^:]*:", "Error response from daemon: no image"
    ),
    LineShape(r"g?make(?:\[\d+\])?: \*\*\* ", "make: *** No rule to make target 'x'.  Stop."),
    LineShape(
        r"(?:\d+ +)?(?:Segmentation fault|Killed|Bus error|Aborted)(?:$| +\(core|  )",
        "Segmentation fault (core dumped)",
    ),
    LineShape(
        r"\S+: command not found|command not found: |\S+: not found$", "rg: command not found"
    ),
    LineShape(r"No module named |'\S+' is not recognized as", "No module named pytest"),
)

# `program: message`, which is an error only if the message is a complaint.
SPEAKER = (
    r"(?!(?:note|hint|help|usage|warning|fix|feat|chore|docs|test"
    r"|refactor)\b)[a-z./~][\w./+-]*(?: [\w.:/\[\]-]+){0,2}: "
)
REFUSAL = r"\S+: (?:cannot|can't|could not|unable to|failed to|invalid|unrecognized|illegal) "
OPENING_REFUSAL = r"(?:Cannot|Can't|Could not|Couldn't|Unable to|Failed to) "
COMPLAINT = (
    r"\b(?:cannot|can't|could not|couldn't|unable to|failed|failure|invalid|unknown|unrecognized"
    r"|illegal|missing|denied|refused|unexpected|not (?:found|allowed|supported|a|available|empty)"
    r"|(?:does|do|is|are|was|has)(?: not|n't)|error|requires?|must|no (?:\w+ ){1,3}found|exceeded"
    r"|inconsistent|incompatible|unsupported|mismatch|no matching|excludes? all"
    r"|conflict|rejected|forbidden|unauthorized|unavailable|too many|expired|(?<=, )but)\b"
)

# Lines that only pass on the news of a failure. Lower case, with any severity cut off.
EMPTY_WRAPPERS = (
    LineShape(r"g?make(?:\[\d+\])?: \*\*\* (?:\[.*error \d+|waiting)", "make: *** [all] error 1"),
    LineShape(
        r"(?:elifecycle +)?(?:\S+ ){0,2}?(?:failed with |exited with |returned |completed with )?"
        r"(?:a )?(?:non-zero )?(?:exit (?:code|status)|(?<=with )(?:code|status)):? (?!12[4-7]"
        r"|13\d)"
        r"\d+\.?$|elifecycle|\w+: error: (?:ld returned|linker command)",
        "command failed with exit code 1.",
    ),
    LineShape(
        r"(?:code|errno|syscall|path|command|cwd|signal|location|workspace) \S*(?:$| -c )"
        r"|a complete log|lifecycle script|command failed\.?$",
        "code elifecycle",
    ),
    LineShape(
        r"(?:failure: )?(?:build|compilation|tests?) (?:failed|failure|error|terminated)\b[^:]*:?$"
        r"|there (?:are|were) (?:test failures|failing)|could not compile|aborting due to"
        r"|execution failed for task|ninja: build stopped",
        "could not compile `app` (bin) due to 2 previous errors",
    ),
    LineShape(
        r"-> \[help|\[help \d|to see |re-run |for more info|see above|hint: see above|please "
        r"|(?:note: )?this (?:error originates|is an issue with)|subprocess-exited-with-error"
        r"|.*finished with status|metadata-generation-failed|encountered error while"
        r"|during handling|the above exception",
        "re-run maven using the -x switch",
    ),
    LineShape(
        r"(?:\S+ ){0,3}?(?:task|script|recipe|hook|target|job|step|run|testing)s?(?: \S+)?"
        r" (?:failed|exited)(?: (?:on line|with|\(?(?:exit )?code|status)|\W|\d)*$"
        r"|the following build commands|.* exited with non-zero status",
        "husky - pre-commit script failed (code 1)",
    ),
)
# All that `| tail` may leave of an explanation.
TRAILER = r"hint: See (?!above)"
# Sentences that explain no failure.
PROGRESS = r"\.\.\.$|\bno (?:issues|problems|errors)\b|[Ss]uccess|^\["
# These at least say which step failed.
WRAPPERS = (
    LineShape(r"(?:calledprocesserror: )?command .*(?:failed|non-zero)", "command 'gcc' failed"),
    LineShape(
        r"failed (?:to (?:build|solve|execute goal|run|push)|building)", "failed to build lxml"
    ),
    LineShape(r"could not build|.* did(?: no|n')t \w+ successfully", "could not build wheels"),
    LineShape(
        r"(?:importerror:? )?(?:failed to import test|while (?:importing|loading))", "while loading"
    ),
    LineShape(
        r"exiting with failure|\w+: (?:exiting with|error is not rec)", "tar: exiting with failure"
    ),
)

# A report that tests or the build failed.
VERDICT_CUES = (
    "fail", "erro", "exception", "not ok", "falh", "fehl", "chec", "issue", "offens", "violat",
    "失",
)  # fmt: skip
FAILURE_CUES = (*VERDICT_CUES, "err", "traceback", "panic", "***", "ninja", "elife")
# A verdict has one of these too, in lower case, or else a SHOUT. They are quicker than its shapes.
_COUNTED = "|".join((*VERDICT_CUES, "échec", "echec", "erreur", "problem"))
COUNT_THEN_FAULT = rf"\d ++(?:\w+ )?(?:{_COUNTED})"
FAULT_THEN_COUNT = rf"(?:{_COUNTED})[^\s\d]*+[ :=：]*+\d"
SHOUT = r"FAIL|Failed|ERROR"
# What a summary counts, in the languages that tools commonly print.
_FAULTS = (
    r"(?i:(?:fail(?:ed|ures?|ing)?|(?:com )?falhas?|fehler|[ée]checs?|erro(?:r|re|ri)?s?|erreurs?"
    r"|issues?|problems?|offenses?|violations?)(?:\(e?s\))?)"
)
VERDICTS = (
    LineShape(
        r"(?<![\w.])[1-9]\d* (?:(?:tests?|specs?|examples?) )?(?:failed|failing|failures?)"
        r"(?=[.)\]]|[,;](?: +\d| in |$)|$| in \d| out of| \|| \(|  | =)",
        "== 2 failed, 5 passed in 0.3s ==",
    ),
    LineShape(
        r"(?:^|[=,(] ?|[Ff]ound |with )[1-9]\d* (?:errors?|exceptions?|Error\(s\))"
        r"(?=[,.)]|$| in \d| in the| during| generated| =)",
        "Found 3 errors in 2 files.",
    ),
    LineShape(
        r"\b(?:Failures|Errors|Failed): +[1-9]|^[#ℹ] fail [1-9]", "Tests run: 4, Failures: 1"
    ),
    LineShape(
        rf"^[1-9]\d* (?!problem){_FAULTS}[.:]?$|{_FAULTS} ?: +[1-9]\d*, [^\W\d][^:]*: +\d",
        "Com falha: 2, Aprovado: 40",
    ),
    LineShape(
        r"^(?:--- )?FAIL(?:ED|URES?)?\b(?!: [A-Z][a-z]+ [a-z]+ [a-z])"
        r"|^not ok \d|^(?:ERROR|FAIL): \w+ \(",
        "--- FAIL: TestSum",
    ),
    LineShape(
        r"(?:\.\.\. |: |::\S+ |> .{1,150} |\[)FAIL(?:ED)?\b|^ERROR \S+\.py\b", "test a ... FAILED"
    ),
    LineShape(
        r"\b(?:BUILD|TEST) FAIL|^(?:Build FAILED|Failed to compile|Test Run Failed)",
        "BUILD FAILURE",
    ),
)
BREAKDOWNS = (
    LineShape(r"^Traceback \(most recent call last\)", "Traceback (most recent call last):"),
    LineShape(r"^panic: |^thread '.*panicked|^Exception in thread ", "panic: no config"),
    LineShape(r"^g?make(?:\[\d+\])?: \*\*\* |^ninja: build stopped", "make: *** [all] Error 2"),
    LineShape(
        r"^(?:\S+ ){1,3}(?:task|script|hook) (?:failed|exited with)(?: \(?code \d+\)?)?$",
        "[lint] ERROR task failed",
    ),
    LineShape(r"^npm (?:ERR!|error) |^ELIFECYCLE|^error Command failed", "npm error code 1"),
    LineShape(
        r"^error(?:\[E\d+\]: |: could not compile)|.*: error (?:TS|CS)\d", "error[E0308]: types"
    ),
)
# No fault was counted, whatever the tool and its language.
CLEAN_SUMMARY = (
    rf"(?:\[\S+\] |[Ss]ummary: |[Ff]ound )?(?:0|[Nn]o) {_FAULTS}(?:[.,]|$| found| detected)"
    rf"|.*\b{_FAULTS} ?: +0(?:,|$)|[* ]*+[A-Z ]+ SUCCEEDED"
)
RECOVERIES = (
    LineShape(CLEAN_SUMMARY, "0 fail"),
    LineShape(r"Switched to |HEAD is now at ", "Switched to a new branch 'fix'"),
    LineShape(r"OK(?: \(.*\))?$|ok\s+\S+\s+[\d(]|PASS$|test result: ok", "OK (skipped=2)"),
    LineShape(r"[= ]*(?:Tests:? +)?\d+ pass(?:ed|ing)\b|.*\b0 failures", "== 5 passed in 0.3s =="),
    LineShape(
        r"(?:\[INFO\] )?BUILD SUCCESS|Build succeeded|Finished \S+ ", "BUILD SUCCESSFUL in 2s"
    ),
    LineShape(r"Successfully |added \d+ packages|Done in \d", "Successfully installed six-1.16"),
    LineShape(
        r"(?i:connected\b|(?:\S+ ){0,2}all (?:\w+ )?(?:tests|checks) passed|\[?success\b"
        r"|[✓✔].* \d+ tests? (?:in \d+ suites? )?passed)",
        "Connected to db",
    ),
)

# Failures that are part of the work. Lower case, against the line before anything is cut off.
ROUTINE = (
    LineShape(
        r"^assert|^failure/error: |assertion ?(?:error|fail|`)|comparisonfailure"
        r"|^expect(?:ed)?\b(?!.* to be (?:set|installed|running))|(?<=: )expect\("
        r"|failed: did not raise|^not equal"
        r"|^error:\s+(?:not equal|should |received unexpected|an error is exp"
        r"|condition never|.* (?:does|should) not contain|.* should have|expected)|^error trace:",
        "assertionerror: 1 != 2",
    ),
    LineShape(
        r"^(?:syntax|indentation|tab|name|unboundlocal|reference|index|zerodivision)error\b"
        r"(?!: (?:cannot use import|unexpected token 'export|f-string"
        r"|(?:window|document|fetch|require|__dirname) is))|^parse error: ",
        "nameerror: name 'x' is not defined",
    ),
    LineShape(
        r"'nonetype' object|properties of (?:undefined|null)|nullpointerexception|for nil\b"
        r"|nil pointer|index out of (?:range|bounds)",
        "typeerror: cannot read properties of undefined (reading 'id')",
    ),
    LineShape(
        r"(?:string|text|lines?)(?: to replace)? (?:was )?not found|old_str|no changes to make"
        r"|matches of the string|failed to find (?:expected lines|context)|has not been read yet"
        r"|modified since read|no replacement was performed|occurrences? (?:of|to replace)"
        r"|^inputvalidationerror",
        "string to replace not found in file.",
    ),
    LineShape(
        r"^conflict \(|could not apply [\da-f]{7}|merge failed; fix conflicts|: needs merge$",
        "conflict (content): merge conflict in a.py",
    ),
    LineShape(
        r"user (?:doesn't want|rejected|denied|declined|cancel)|keyboardinterrupt"
        r"|(?:interrupted|rejected|aborted|cancell?ed) by (?:the )?user|sibling tool call",
        "[request interrupted by user]",
    ),
    LineShape(
        r"^(?:\S*/)?(?:cat|ls|sed|e?grep|rg|head|tail|wc|find|rm|nl|stat|diff|awk|mv): "
        r"(?!.*\.env\b).*(?:no such file|is a directory|not a directory)"
        r"|^(?:error: )?file (?:does not exist|not found: )(?!.*\.env\b)"
        r"|pathspec .* did not match|^eisdir"
        r"|file or directory not found|^error: not found: \S+::|path (?:\S+ )?does not exist",
        "cat: src/mian.py: no such file or directory",
    ),
)
# Something is not allowed, or is in a state that an agent can see to. Lower case.
PROHIBITION = (
    r"\b(?:blocked|not (?:allowed|supported)|unsupported|must|requires?|can ?not use"
    r"|no matches|please"
    r"|unknown \w+ ?(?:\w+)?:|not found|out of (?:date|sync)|outdated|stale|pending|expired"
    r"|(?:has|have) not been|no [a-z ]+ (?:been|is|was) [a-z]+ed\b|multiple|cannot import)"
)
# A signature of only these words does not say what went wrong: it is another for each command.
GENERIC = frozenset(
    "n duration id error timeouterror the a an and was has been by to of after with within in due "
    "command process call execution operation tool shell script task job step bash exec "
    "time timed out timeout limit context deadline exceeded reached took too long did not finish "
    "killed terminated stopped cancelled canceled aborted failed exit exited completed code status "
    "signal sigkill sigterm segmentation fault core dumped maximum milliseconds ms seconds".split()
)
# A test logs with a place but no column, and not only its assertions.
TEST_SET_UP = r"\S+:\d+: (?!.*error:).*\b(?:cannot|could not|unable to|failed to) "
# A compiler's or linter's finding, which is routine unless it names one of the CAUSES.
FINDING = (
    rf"(?:\[ERROR\] |[ew]: )?(?:{LOCATION})|error\[(?:E0(?!46[03]|554|658|514)|[a-z])"
    r"|error (?:TS|CS)\d"
)
