"""What a file's path says about it."""

import re
from functools import lru_cache

TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|testing|specs?|__tests__|e2e|cypress|testdata|t|androidTest"
    r"|(?:unit|integration)[-_]?tests?|[\w.]+[._]tests)/",
    re.IGNORECASE,
)
TEST_NAME = re.compile(
    r"""(?:^|/)(?i:tests?[_-][^/]*|tests?|conftest)\.\w+$    # test_auth.py, tests.rs
      | (?i:[._-](?:tests?|spec|cy|e2e|unittest|suite))\.\w+$  # pg_test.go, cart.spec.ts
      | [a-z\d](?:Tests?|TestCase|Spec|IT)\.\w+$               # CartTest.java, CartSpec.scala
      | (?:^|/)Test[A-Z]\w*\.\w+$                              # TestCart.java
      | \.(?:t|bats|feature)$""",
    re.VERBOSE,
)
SCRATCH = re.compile(
    r"""^(?:/private)?(?:/var)?/(?:tmp|folders)/
      | (?:^|/)(?:\.?te?mp|scratch|__pycache__|node_modules|\.venv|\.git|\.\w+_cache)/
      | ^(?:test_)?(?:repro(?:duce|duction)?|scratch|te?mp|debug|verify)(?:[_\d-][^/]*)?\.\w+$
      | ^(?:test_)?(?:issue|bug|fix)\d*\.\w+$
      | (?:\.(?:bak|orig|rej|tmp|swp|log|pyc)|~|\.DS_Store|(?:^|/)nohup\.out)$""",
    re.VERBOSE,
)
TEST_AFFIX = re.compile(r"^(?i:tests?)[_-]?|[_-]?(?i:tests?|spec)$")
NOT_CODE = (".md", ".rst", ".txt", ".pdf")
SOURCE_ENDINGS = (".go", ".ts", ".js", ".py", ".rs", ".java")


@lru_cache(maxsize=4096)
def is_test_file(path: str) -> bool:
    return bool(TEST_FOLDER.search(path) or TEST_NAME.search(path)) and not path.endswith(NOT_CODE)


def is_test_of(test: str, source: str) -> bool:
    """True if `test` is a test that is named after `source`."""
    test_name, source_name = (path.rpartition("/")[2].partition(".")[0] for path in (test, source))
    is_named_after = TEST_AFFIX.sub("", test_name) == source_name
    return is_named_after and is_test_file(test) and not is_test_file(source)


@lru_cache(maxsize=4096)
def is_scratch_file(path: str) -> bool:
    """True for what an agent or a tool leaves behind, which is no part of the project."""
    return bool(SCRATCH.search(path))


def is_source_file(path: str) -> bool:
    return path.lower().endswith(SOURCE_ENDINGS)
