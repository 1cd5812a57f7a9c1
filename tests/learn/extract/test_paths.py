import pytest

from loopd.learn.extract.paths import is_scratch_file, is_test_file, is_test_of


@pytest.mark.parametrize(
    ("test", "source"),
    [
        ("tests/test_cart.py", "shop/cart.py"),
        ("pg_test.go", "pg.go"),
        ("src/Cart.spec.tsx", "src/Cart.tsx"),
        ("src/CartTest.java", "src/Cart.java"),
        ("spec/cart_spec.rb", "lib/cart.rb"),
        ("tests/parser.rs", "src/parser.rs"),
    ],
)
def test_a_test_is_known_by_its_name_or_folder(test, source):
    assert is_test_of(test, source)
    assert not is_test_of(source, test) and not is_test_of(test, "other.py")


@pytest.mark.parametrize(
    "path", ["latest_news.py", "Contest.java", "tests/README.md", "attest/a.go"]
)
def test_a_name_that_merely_holds_test_is_none(path):
    assert not is_test_file(path)


def test_scratch_files_are_told_from_the_projects_own():
    scratch = ["/tmp/a.py", "reproduce_issue.py", "test_fix.py", "a/b.py.bak", "debug2.js"]
    own = ["views/debug.py", "templates/a.html", "template.py", "reprocess.py", "uv.lock"]
    assert list(filter(is_scratch_file, scratch + own)) == scratch
