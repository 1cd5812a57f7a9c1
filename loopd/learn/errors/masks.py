"""The rules that make signatures. A new one is one more row, and its example is its test."""

import zlib
from typing import NamedTuple


class Rewrite(NamedTuple):
    pattern: str
    replacement: str
    example: str
    result: str
    needs: str = ""  # Looking for this first saves compiling and running the pattern.


# Who printed the line, when and from where. Cut from its start, for as long as any is left.
NOISE = (
    Rewrite(r"[\s│|╰─>×✖✗✘❌⨯●•!*]+", "", "  × build broke", "build broke"),
    Rewrite(r"E {2,}", "", "E   KeyError: 1", "KeyError: 1"),
    Rewrite(
        r"\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| UTC|[+-]\d\d:?\d\d)?\]?"
        r"(?: \[\d+\])?:? ",
        "",
        "2025-03-05T18:30:44.12Z panic: no config",
        "panic: no config",
    ),
    Rewrite(r"#\d+ (?:\d+\.\d+ )?", "", "#8 1.204 E: no space", "E: no space"),
    Rewrite(r"[\w.-]+[-_]\d+ +\| ", "", "db-1  | FATAL: no role", "FATAL: no role"),
    Rewrite(
        r"(?:\S*/)?(?:ba|z|da|k|a)?sh(?::\d+)?: (?:(?:-c|eval): )?(?:(?:line )?\d+: )?",
        "",
        "/bin/sh: 1: rg: not found",
        "rg: not found",
    ),
    Rewrite(r"\S+: (?:eval: )?(?:line )?\d+: ", "", "./ci: line 3: cd: x: gone", "cd: x: gone"),
    Rewrite(r"\S+ : (?=error )", "", "a.csproj : error NU1: gone", "error NU1: gone"),
    Rewrite(
        r"(?:\[ERROR\] )?Failed to execute goal .*?on project \S+: ",
        "",
        "[ERROR] Failed to execute goal a:b:1 (c) on project shop: No compiler",
        "No compiler",
    ),
    Rewrite(
        r"(?:\(eval\)|zsh)(?::\w+)?:\d+: ",
        "",
        "(eval):1: no matches found: *",
        "no matches found: *",
    ),
    Rewrite(
        r"\[(?!(?i:error|fatal|warn|info|debug|notice))[a-z][\w:.-]*\] +",
        "",
        "[lint:go] ERROR task failed",
        "ERROR task failed",
    ),
    Rewrite(
        r"\S*python[\d.]*(?:\.exe)?: (?=No module|can't|Error)",
        "",
        "/usr/bin/python3: No module",
        "No module",
    ),
    Rewrite(r"\S+:\d+:in [`'][^']*': ", "", "a.rb:3:in `require': no file", "no file"),
    Rewrite(r"Exception in thread \"[^\"]*\" ", "", 'Exception in thread "main" a.B', "a.B"),
    Rewrite(
        r"(?:Caused by:|Unhandled exception[.:]|Uncaught|PHP|remote:|stderr:|<tool_use_error>) *",
        "",
        "Caused by: a.B",
        "a.B",
    ),
    Rewrite(
        r"(?:\w+\.)+(?=[A-Z]\w*(?:(?:Error|Exception)\b|[a-z][A-Z]\w+: ))",
        "",
        "java.net.ConnectException: refused",
        "ConnectException: refused",
    ),
)
POSTSCRIPT = r" -> \[Help \d\]$| \[\S+(?:proj|\.sln)\]$|</tool_use_error>$"
LOCATION = (
    r"(?:[A-Z]:)?[^\s:(]*[\w>]\.[A-Za-z]\w*(?::\d+(?::\d+)?|\(\d+,\d+\)|:\[\d+,\d+\])(?::| -)? +"
)
SEVERITY = (
    r"(?i:\[(?:error|fatal)\]:?|(?:npm|yarn) (?:err!|error)|(?:fatal error|error|fatal) ?:|e:) +"
    r"|(?:ERROR|FATAL|error) +(?=[A-Z]|\S+: )|ERROR +|FAILED: (?=[A-Z][a-z]+ [a-z]+ [a-z])"
)

# One cause in many programs' words. The whole line becomes the replacement.
WORDINGS = (
    Rewrite(
        r"command not found: (?:\S*/)?([\w.+-]+)",
        r"\1: command not found",
        "zsh: command not found: rg",
        "rg: command not found",
        needs="not ",
    ),
    Rewrite(
        r"(?:^(?:\S*/)?([\w.+-]+): not found$|([\w.+-]+): command not found)",
        r"\1\2: command not found",
        "sh: 1: rg: not found",
        "rg: command not found",
        needs="not ",
    ),
    Rewrite(
        r"([\w.+-]+)(?:: executable file not found| is not recognized as )",
        r"\1: command not found",
        'exec: "rg": executable file not found in $PATH',
        "rg: command not found",
        needs="not ",
    ),
    Rewrite(
        r"(?:^\S*env: ([\w.+-]+): no such file or directory|spawn(?:sync)? ([\w.+-]+) enoent)",
        r"\1\2: command not found",
        "/usr/bin/env: 'node': No such file or directory",
        "node: command not found",
        needs="no",
    ),
    Rewrite(
        r"no module named ([\w.]*\w)",
        r"no module named \1",
        "ModuleNotFoundError: No module named 'pytest'",
        "no module named pytest",
        needs="no module",
    ),
    Rewrite(
        r"cannot find (?:module|package) (@?\w[\w./-]*\w)(?= imported| or its|$)",
        r"cannot find module \1",
        "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported from /app/a.js",
        "cannot find module zod",
        needs="cannot find",
    ),
    Rewrite(
        r"^(?=.*(?:connection refused|econnrefused|\brefused\.)).*?"
        r"(?:\bport[ =]|(?:localhost|\.\d+|\]|::1|tcp \S+|econnrefused \S+|to \S+):)(\d{2,5})\b",
        r"connection refused on port \1",
        "dial tcp 127.0.0.1:5432: connect: connection refused",
        "connection refused on port 5432",
        needs="refused",
    ),
)

# Applied in order to the lower-case line, which has lost its quotes.
MASKS = (
    Rewrite(
        r"\[errno -?\d+\] | \(os error \d+\)", "", "[Errno 28] disk full", "disk full", needs="err"
    ),
    Rewrite(
        r"(?:(?<= character)s| \\[xu][0-9a-f]+)(?= in position )(.*?\d+)(?:-\d+)?",
        r"\1",
        "cannot encode characters in position 3-4",
        "cannot encode character in position <n>",
        needs="in position",
    ),
    Rewrite(
        r"(?<=no such )(table|column): \S+|\b(table|column|relation) \S+(?= does(?: no|n)t exist)",
        r"\1\2 <name>",
        'relation "orders" does not exist',
        "relation <name> does not exist",
    ),
    Rewrite(
        r"(?<=\bbranch )\S+(?= (?:has|is|does) )",
        "<name>",
        "branch fix-cart has no upstream",
        "branch <name> has no upstream",
        needs="branch ",
    ),
    Rewrite(r"\[[^\[\],]+,[^\[\]]+\]", "<list>", "too many: [a, b]", "too many: <list>", needs="["),
    Rewrite(r"(?<=\d)\.dev\d+\S*", "", "too old: 0.1.dev12+gc98b", "too old: <n>", needs=".dev"),
    Rewrite(
        r"\.? did you mean\b.*",
        "",
        "no flag -x. Did you mean -y?",
        "no flag -x",
        needs="did you mean",
    ),
    Rewrite(
        r"(?<=://)(?:[^\s/]*@)?([^\s/]+)\S*",
        r"\1",
        "no reply from https://pypi.org/simple/a",
        "no reply from https://pypi.org",
        needs="://",
    ),
    Rewrite(
        r"(?<![\w./-])(?:/private)?/(?:tmp|var/tmp|var/folders)/"
        r"(?!\S*(?:bin/|\.sock|\.lock|\.s\.))[^\s:,)]*",
        "<tmp>",
        "cannot write /tmp/x8f/out.txt",
        "cannot write <tmp>",
        needs="/",
    ),
    Rewrite(
        r"(?<![\w./:@>-])(?:[a-z]:|~|<\w+>|\$\w+)?(?:[/\\][^\s/\\:,()]+)*[/\\](?=[^\s/\\])",
        "",
        "cannot open /srv/app/.env",
        "cannot open .env",
    ),
    Rewrite(
        r"(?<![\w./:@<>-])(?:[\w.-]+/)+(?=[\w.-]+\.[a-z]{1,4}\b(?!/))",
        "",
        "cannot write build/auth/out.log",
        "cannot write out.log",
        needs="/",
    ),
    Rewrite(
        r"(?<=\w )(in|at|from|running) (?:test_\w+|[\w-]+[._](?:test|spec))\.[a-z]+\b",
        r"\1 <test>",
        "ran out of memory in test/cart.spec.js",
        "ran out of memory in <test>",
    ),
    Rewrite(
        r"(\.[a-z]+)(?::\d+(?::\d+)|\(\d+,\d+\))|(\.(?:py|go|rs|[jt]sx?|rb|java|php|c|cpp)):\d+",
        r"\1\2",
        "broke at a.go:88:14",
        "broke at a.go",
        needs=".",
    ),
    Rewrite(
        r"\b(?:\d{4}[-/]\d\d[-/]\d\d(?:[t ]\d\d:\d\d(?::\d\d)?)?|\d\d:\d\d:\d\d)(?:[.,]\d+)?"
        r"(?:z|[+-]\d\d:?\d\d)?",
        "<time>",
        "expired at 2025-03-05T18:30:44Z",
        "expired at <time>",
    ),
    Rewrite(
        r"\b(?:0x[0-9a-f]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
        r"|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}|(?:req|request|job|run)_(?=[a-z]*\d)\w{6,})\b",
        "<id>",
        "unable to read 9f2c1ab",
        "unable to read <id>",
    ),
    Rewrite(
        r"(?<=<id>-)[a-z\d]{5}\b|(?<=[a-z]-)(?=[a-z\d]{5})[a-z]*\d+[a-z]+\d[a-z\d]*\b(?![.-]\w)",
        "<id>",
        "pod api-7d9f8b6c5-xk2lv lost order ord-4a73z",
        "pod api-<id>-<id> lost order ord-<id>",
        needs="-",
    ),
    Rewrite(
        r"\b(?:\d+(?:\.\d+)? ?(?:ms|[hms]|secs?|seconds?|mins?|minutes?|hours?)(?: (?=\d))?)+\b",
        "<duration>",
        "timed out after 2m30.5s",
        "timed out after <duration>",
    ),
    Rewrite(
        r"\b\d{1,3}(?:\.\d{1,3}){3}\b|\blocalhost\b",
        "<host>",
        "no route to 10.0.0.7:443",
        "no route to <host>:443",
    ),
    Rewrite(
        r"\(\d{4,}_[^)]*\)|\b\d{4,}_\w+",
        "<migration>",
        "two leaves: (0042_code, 0042_note in orders)",
        "two leaves: <migration>",
        needs="_",
    ),
    Rewrite(
        r"(?<=[a-z][-_])\d{3,}\b|(?<=\btmp)(?=[a-z_]*\d)\w{6,}",
        "<n>",
        "no container job-4821",
        "no container job-<n>",
    ),
    Rewrite(
        r"\S+(?=, but (?!(?:it|its|is|was|not|no|none|this|that|got|found)\b)\w+ (?:is|are) )",
        "<name>",
        "Asked for DEBUG, but settings are not loaded",
        "asked for <name>, but settings are not loaded",
        needs=", but ",
    ),
)

# Stored with each home's rules, so that a change to a table above regroups past runs by itself.
MASKS_CHECKSUM = zlib.crc32(
    "".join(rule.pattern + rule.replacement for rule in (*NOISE, *WORDINGS, *MASKS)).encode()
)
