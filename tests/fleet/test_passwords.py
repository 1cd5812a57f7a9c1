import traceback
from urllib.parse import quote

import pytest

from loopd.errors import LoopdError
from loopd.store.address import database_at
from tests.postgres import require_postgres, server_of_this_process

URLS = """
postgresql://loopd:s3cret@{place}/db
postgres://loopd:%73%33cret@{place}/db
postgresql://loopd@{place}/db?password=s3cret
postgresql://loopd:s3@cret@{place}/db
postgresql://loopd:s3/cret@{place}/db
postgresql://loopd:s3?cret@{place}/db
postgresql://loopd:s3#cret@{place}/db
postgresql://loopd:s3%cret@{place}/db
postgresql://loopd:s3%ffcret@{place}/db
postgresql://loopd:s3%00cret@{place}/db
postgresql://loopd:s3 cret@{place}/db
postgresql://loopd:s3cret@[::1/db
postgresql://{place}:s3cret/db
postgresql://{place}?password=s3@cret
postgresql://{place}/db?password=s3&cret
postgresql://{place}/db?password=s3&cret=1
postgresql://{place}/db?password=s3=cret
postgresql:/loopd:s3cret@{place}/db
postgresql+psycopg://loopd:s3cret@{place}/db
mysql://loopd:s3cret@{place}/db
host={place} password=s3cret
""".strip().splitlines()


@pytest.mark.parametrize("url", URLS)
def test_no_error_quotes_the_password(tmp_path, url):
    require_postgres()
    folder = str(server_of_this_process().folder)
    url = url.format(place=quote(folder, safe=""))
    with pytest.raises(LoopdError, match=r"`database` in config\.toml") as raised:
        database_at(url, tmp_path / "unused", "home").needs_migrating()
    said = "".join(traceback.format_exception(raised.value)).replace(folder, "")
    assert "cret" not in said and "s3" not in said


def test_a_missing_driver_is_named_with_its_cure(tmp_path, set_point):
    set_point("finding psycopg", lambda _: None)
    with pytest.raises(LoopdError, match="Install the `postgres` extra"):
        database_at("postgresql:///db", tmp_path / "unused", "home")
