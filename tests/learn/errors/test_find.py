import re
import time

import pytest

from loopd.learn.errors import rules
from loopd.learn.errors.find import Error, diagnose_message, diagnose_output
from loopd.learn.errors.verdicts import shows_failure

RULES = [
    rule
    for table in vars(rules).values()
    if isinstance(table, tuple)
    for rule in table
    if isinstance(rule, rules.LineShape)
]


def marked(cases):
    """Made-up outputs, a paragraph each, with the expected text between « and »."""
    for case in cases.strip().split("\n\n"):
        text = " ".join(case[case.index("«") + 1 : case.index("»")].split())
        yield pytest.param(case.replace("«", "").replace("»", ""), text, id=text[:50])


PITFALLS = """
tests/test_db.py:3: in <module>
    import psycopg
E   «ModuleNotFoundError: No module named 'psycopg'»
ERROR tests/test_db.py
=== 1 error in 0.12s ===

Traceback (most recent call last):
  File "app.py", line 2, in <module>
    raise KeyError(key) from None
«KeyError: 'DATABASE_URL'»

bash: line 1: «python2: command not found»

/tmp/job.sh: line 4: «cd: web: No such file or directory»

bash: «./gradlew: Permission denied»

./deploy.sh: line 9: «REGION: unbound variable»

node:internal/modules/cjs/loader:1080
  throw err;
«Error: Cannot find module 'express'»
    at Module._load (node:internal/modules/cjs/loader:922:27)
  code: 'MODULE_NOT_FOUND',

npm ERR! code ERESOLVE
«npm ERR! ERESOLVE unable to resolve dependency tree»
npm ERR!
npm ERR! While resolving: shop@1.0.0
npm ERR! A complete log of this run can be found in: /home/a/.npm/_logs/1.log

«npm error Missing script: "lint"»
npm error
npm error To see a list of scripts, run:

> shop@1.0.0 test
sh: 1: «vitest: not found»
 ELIFECYCLE  Test failed. See above for more details.

«error shop@1.0.0: The engine "node" is incompatible with this module.»
error Found incompatible module.
info Visit https://yarnpkg.com/en/docs/cli/install for documentation.

FAIL src/cart.test.ts
  ● Test suite failed to run
    «Cannot find module 'msw/node' from 'src/setup.ts'»
Tests:       0 total

FAIL src/cart.test.ts
    «ReferenceError: document is not defined»
Tests:       1 failed, 1 total

src/a.ts(1,19): «error TS2307: Cannot find module 'zod' or its corresponding type declarations.»

«FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory»
Aborted (core dumped)

main.go:5:2: «missing go.sum entry for module providing package a.io/x; to add:»
FAIL	shop [setup failed]

--- FAIL: TestStore (0.00s)
    store_test.go:21: «dial tcp 127.0.0.1:5432: connect: connection refused»
FAIL
FAIL	shop/store	0.01s

--- FAIL: TestCommit (0.04s)
    repo_test.go:40: «commit: cannot sign without a key»

FAILED test_a.py::test_get - «ConnectionError: No route to localhost:6379. Connection refused.»
1 failed, 2 passed in 0.1s

error: failed to run custom build command for `openssl-sys v0.9.1`
Caused by:
  process didn't exit successfully: `/app/target/build-script-main` (exit status: 101)
  --- stderr
  «Could not find directory of OpenSSL installation»

«error: linker `cc` not found»
error: could not compile `libc` (build script) due to 1 previous error

thread 'db::works' panicked at src/db.rs:9:5:
«DATABASE_URL must be set: NotPresent»
test result: FAILED. 0 passed; 1 failed; 0 ignored

Exception in thread "main" java.lang.IllegalStateException: Failed to load context
	at shop.App.main(App.java:9)
Caused by: java.lang.«ClassNotFoundException: org.postgresql.Driver»
	... 12 more

[INFO] BUILD FAILURE
[ERROR] Failed to execute goal org.apache.maven.plugins:maven-compiler-plugin:3.11.0:compile \
(default-compile) on project shop: «Fatal error compiling: invalid target release: 21» -> [Help 1]
[ERROR] Re-run Maven using the -X switch to enable full debug logging.

FAILURE: Build failed with an exception.
* What went wrong:
Execution failed for task ':app:compileJava'.
> «invalid source release: 21»
* Try:
BUILD FAILED in 2s

«ERROR: JAVA_HOME is not set and no 'java' command could be found in your PATH.»

zip.c:1:10: «fatal error: zlib.h: No such file or directory»
    1 | #include <zlib.h>
compilation terminated.
make: *** [Makefile:4: zip.o] Error 1

«/usr/bin/ld: cannot find -lssl»
collect2: error: ld returned 1 exit status
make[1]: *** [app] Error 1

«make: *** No rule to make target 'test'. Stop.»

CMake Error at CMakeLists.txt:7 (find_package):
  «Could NOT find Boost (missing: Boost_INCLUDE_DIR)»
-- Configuring incomplete, errors occurred!

«./app: error while loading shared libraries: libpq.so.5: cannot open shared object file»

app.rb:1:in `require': «cannot load such file -- pg (LoadError)»
	from app.rb:1:in `<main>'

PHP «Fatal error: Allowed memory size of 134217728 bytes exhausted»

/src/Shop.csproj : «error NU1101: Unable to find package Acme.Core.» [/src/Shop.sln]
Build FAILED.

 ! [rejected]        main -> main (fetch first)
«error: failed to push some refs to 'origin'»

«E: Could not open lock file /var/lib/apt/lists/lock - open (13: Permission denied)»
E: Unable to lock directory /var/lib/apt/lists/

#8 0.412 /bin/sh: 1: «yarn: not found»
ERROR: failed to solve: process "/bin/sh -c yarn" did not complete successfully: exit code: 127

«Error from server (Forbidden): pods is forbidden: User "ci" cannot list resource "pods"»

«psql: error: connection to server on socket failed: FATAL: role "root" does not exist»

«ERROR 1045 (28000): Access denied for user 'root'@'localhost'»

«curl: (22) The requested URL returned error: 401»

usage: pytest [options]
«pytest: error: unrecognized arguments: --cov»
"""

# Errors only because the exit code says so.
QUIET_PITFALLS = """
«Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?»

«Could not find gem 'pg' in locally installed gems.»
Run `bundle install` to install missing gems.

«flag provided but not defined: -race2»
Usage of app:

«Your Ruby version is 3.0.2, but your Gemfile specified 3.3.0»

ng the words
    «--colour <when>    choose when to use colour»

he rest of a long explanation.
«Your administrator has turned this feature off.»

«go: go.mod requires go >= 1.23 (running go 1.21.4; GOTOOLCHAIN=local)»

«go: updates to go.mod needed; to update it:»
	go mod tidy

«Killed»
"""

ROUTINE = [
    "E       assert 1 == 2\nFAILED tests/test_a.py::test_sum - assert 1 == 2\n1 failed in 0.1s",
    "AssertionError: 'No such file' not found in ''\nFAILED (failures=1)",
    '  File "a.py", line 3\n    def f(\nSyntaxError: invalid syntax',
    "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 3, want 4\nFAIL",
    "# shop\n./cart.go:8:2: undefined: total",
    "error[E0425]: cannot find value `x` in this scope\nerror: could not compile `shop`",
    "error: expected `;`, found `}`\n --> src/main.rs:3:9\nerror: could not compile `shop`",
    "error: unused variable: `x`\n --> src/main.rs:3:9\nerror: could not compile `shop`",
    "thread 'a' panicked at src/a.rs:9:5:\nassertion `left == right` failed\n  left: 1",
    "src/a.ts(3,1): error TS2339: Property 'x' does not exist on type 'Cart'.",
    "[ERROR] /src/App.java:[3,9] cannot find symbol\n[INFO] BUILD FAILURE",
    "a.c:3:5: error: 'x' undeclared\nmake: *** [a.o] Error 1",
    "● cart › adds\n  expect(received).toBe(expected)\nTests: 1 failed, 3 passed",
    "Failure/Error: expect(sum).to eq 4\n3 examples, 1 failure",
    "/src/a.js\n  3:7  error  'x' is not defined  no-undef\n✖ 1 problem (1 error, 0 warnings)",
    "cat: src/mian.py: No such file or directory",
    "<tool_use_error>String to replace not found in file.</tool_use_error>",
    "The user doesn't want to proceed with this tool use.",
    "Exit code 1",
    " ELIFECYCLE  Command failed with exit code 1.",
]

HARMLESS = [
    "5 passed, 0 failed in 0.3s",
    "test_refused_connection_error ... ok\nOK",
    "a.c:3:1: warning: unknown pragma ignored",
    "npm warn deprecated left-pad@1.0.0: not supported",
    "src/db.py:12:    raise ConnectionError('connection refused')",
    "src/db.py:12:class DatabaseError(Exception):",
    "    except ImportError:\n        raise RuntimeError('no module named x')",
    "+    log('error: permission denied')",
    "  error: string;\n  onError: (e) => void;",
    "9f2c1ab fix: cannot open the file when it is missing",
    "fix: handle permission denied in the uploader",
    "ConnectionError: refused\nRetrying\nConnected to db",
    "Traceback (most recent call last):\nValueError: logged on purpose\nRan 3 tests\nOK",
    "Tests run: 4, Failures: 0, Errors: 0\n[INFO] BUILD SUCCESS",
    "Build succeeded.\n    0 Error(s)",
    "",
]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.example)
def test_each_rule_matches_its_example(rule):
    assert re.search(rule.pattern, rule.example)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("rule", rules.VERDICTS + rules.BREAKDOWNS, ids=lambda rule: rule.example)
def test_no_cue_rules_out_a_line_that_shows_failure(rule, end):
    assert shows_failure(end.join(["İİİ started", f"  {rule.example}", "bye"]))


@pytest.mark.parametrize("failed", [True, False, None])
@pytest.mark.parametrize(("output", "text"), list(marked(PITFALLS)))
def test_the_root_cause_is_found_whatever_the_exit_code(output, text, failed):
    error = diagnose_output(output, failed=failed)
    assert (error.text, error.routine) == (text, False)
    assert diagnose_message(output) == error
    assert diagnose_message(text).signature == error.signature


@pytest.mark.parametrize(("output", "text"), list(marked(QUIET_PITFALLS)))
def test_a_failed_command_gives_its_most_telling_line(output, text):
    error = diagnose_output(output, failed=True)
    assert (error.text, error.routine) == (text, False)


@pytest.mark.parametrize("output", ROUTINE)
def test_everyday_failures_are_routine(output):
    assert diagnose_output(output, failed=True).routine
    assert diagnose_message(output).routine


@pytest.mark.parametrize("failed", [False, None])
@pytest.mark.parametrize("output", HARMLESS)
def test_mentioning_an_error_is_not_failing(output, failed):
    assert diagnose_output(output, failed=failed) is None
    assert not shows_failure(output)


def test_progress_is_no_explanation():
    assert diagnose_output("Removing the old test data...", failed=True) is None


def test_a_header_is_joined_with_its_explanation():
    error = diagnose_output("ImportError:\n\nThe extension was never built", failed=True)
    assert error.text == "ImportError: The extension was never built"


@pytest.mark.parametrize(
    "message",
    [
        "Expected DATABASE_URL to be set",
        "config file does not exist",
        "File not found: .env",
        "2 tests failed, database is locked",
    ],
)
def test_prose_that_resembles_routine_is_not(message):
    error = diagnose_message(message)
    assert (error.text, error.routine) == (message, False)


def test_any_message_is_an_error():
    assert diagnose_message("Ran past 30 minutes") == Error(
        "Ran past 30 minutes", "ran past <duration>", routine=False, line="Ran past 30 minutes"
    )
    assert diagnose_message("***").text == "***"
    assert diagnose_message(" \n") is None


@pytest.mark.parametrize(
    "output",
    [
        "=== 2 failed, 5 passed in 0.3s ===",
        "FAILED (errors=1)",
        "Tests:       1 failed, 3 passed, 4 total",
        " Tests  1 failed | 3 passed (4)",
        "  3 passing (9ms)\n  1 failing",
        "# pass 3\n# fail 1",
        "FAIL\tshop/cart\t0.01s\nok  \tshop/db\t0.02s",
        "test result: FAILED. 3 passed; 1 failed; 0 ignored",
        "[ERROR] Tests run: 4, Failures: 0, Errors: 1, Skipped: 0",
        "BUILD FAILED in 2s",
        "3 examples, 1 failure",
        "Failed!  - Failed:     1, Passed:     3",
        "75% tests passed, 1 tests failed out of 4",
        "make: *** [all] Error 2",
        "Traceback (most recent call last):\n  File 'a.py'",
    ],
)
def test_a_verdict_shows_failure(output):
    assert shows_failure(output)


@pytest.mark.parametrize("filler", ["a", "a.", "/a", "error: ", "1 ", " ", "A", "a: ", "(", "x\n"])
def test_a_huge_output_is_read_at_its_ends(filler):
    output = f"error {filler * 2_000_000}\nfatal: not a git repository"
    started = time.process_time()
    assert diagnose_output(output, failed=True).text
    assert diagnose_message(output[:400]).signature
    assert not shows_failure(output)
    assert time.process_time() - started < 0.5


def test_gits_advice_on_an_ignored_path_is_not_the_error():
    error = "The following paths are ignored by one of your .gitignore files:"
    output = f"{error}\ndocs\nhint: Use -f if you really want to add them.\n"
    assert diagnose_output(output, failed=True).text == error
