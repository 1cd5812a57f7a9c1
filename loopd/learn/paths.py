"""What a file's path says about it."""

import re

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
NOT_CODE = (".md", ".rst", ".txt", ".pdf")
SOURCE_ENDINGS = (".go", ".ts", ".js", ".py", ".rs", ".java")


def is_test_file(path: str) -> bool:
    return bool(TEST_FOLDER.search(path) or TEST_NAME.search(path)) and not path.endswith(NOT_CODE)


def is_source_file(path: str) -> bool:
    return path.lower().endswith(SOURCE_ENDINGS)
