import pytest

from tests.homes import opener
from tests.postgres import shared_database


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    """The `database` setting, for each kind of database in turn."""
    if request.param == "sqlite":
        yield ""
    else:
        # This order is not SQLite's: it passes over punctuation, and mixes the cases.
        for shared in shared_database("LOCALE_PROVIDER icu ICU_LOCALE 'en-u-ka-shifted'"):
            yield shared.url


@pytest.fixture
def open_home(tmp_path, url):
    yield from opener(tmp_path, url)
