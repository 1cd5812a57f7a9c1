import pytest

from tests.homes import opener
from tests.postgres import require_postgres, server_of_this_process, shared_database

# Not SQLite's: it passes over punctuation, and mixes the cases.
ANOTHER_ORDER = "LOCALE_PROVIDER icu ICU_LOCALE 'en-u-ka-shifted'"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    """The `database` setting, for each kind of database in turn."""
    if request.param == "sqlite":
        yield ""
    else:
        require_postgres()
        ((version,),) = server_of_this_process().sql("postgres", "SHOW server_version_num")
        for shared in shared_database(ANOTHER_ORDER if int(version) >= 150000 else ""):
            yield shared.url


@pytest.fixture
def open_home(tmp_path, url):
    yield from opener(tmp_path, url)
