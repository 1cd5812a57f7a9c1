"""Which commands lose what was there."""

import pytest

from loopd.learn.shell.command import commands_of
from loopd.learn.shell.removals import removes
from loopd.record.run import Action

LOSING = """
docker compose up -d -V db
docker compose up --force-recreate
kubectl replace -f app.yaml
kubectl drain node-1
terraform taint aws_db_instance.main
mongorestore dump/
git restore .
git checkout -f main
git push origin +main
alembic downgrade base
rails db:schema:load
rails db:migrate:redo
rails db:seed:replant
php artisan migrate:refresh
dbt run --full-refresh
aws ec2 terminate-instances
aws s3 rb s3://assets
rclone sync a b:
unzip -o a.zip
frob load --if-exists=replace
"""
KEEPING = """
docker compose up -d --no-recreate db
dotnet restore
dotnet tool restore
npm rebuild
gradle build --refresh-dependencies
git checkout -b fix
PYTHONIOENCODING=utf-8:replace python app.py
pytest tests/test_restore.py -k replace
"""


@pytest.mark.parametrize("command", LOSING.strip().splitlines())
def test_making_anew_and_putting_back_are_removals(command):
    assert any(map(removes, commands_of(Action("bash", command))))


@pytest.mark.parametrize("command", KEEPING.strip().splitlines())
def test_a_like_word_is_not(command):
    assert not any(map(removes, commands_of(Action("bash", command))))


def test_an_agents_editor_removes_nothing():
    assert not any(map(removes, commands_of(Action("str_replace_editor", '{"path": "a.py"}'))))
