"""The tables as they are today. A change here needs a script in migrations/.

Times are microseconds since 1970, UTC. The models are bound to no database: each query is handed
to one, so a process can have several open.
"""

from peewee import (
    SQL,
    AutoField,
    BigIntegerField,
    BlobField,
    BooleanField,
    CompositeKey,
    IntegerField,
    Model,
    TextField,
)


class RunRow(Model):
    number = AutoField()
    key = TextField(unique=True)
    id = TextField(index=True)
    home = TextField()
    rank = TextField()
    content = TextField()
    at = BigIntegerField()
    dropped = BigIntegerField()
    outcome = TextField()
    agent = TextField()
    task_key = TextField()
    retry = BooleanField()
    # The large columns come last, so that reading the others never walks through them.
    facts = BlobField()
    record = BlobField()
    actions = BlobField()

    class Meta:
        table_name = "run"
        indexes = ((("task_key", "at", "key"), False),)


class Entry(Model):
    """Finds a scope's, a pattern's or a lesson's runs, in order of time."""

    kind = TextField()
    name = TextField()
    at = BigIntegerField()
    key = TextField()
    # In a scope's entries, whose session the run was.
    summary = TextField(constraints=[SQL("DEFAULT ''")])

    class Meta:
        primary_key = CompositeKey("kind", "name", "at", "key")


class ConclusionRow(Model):
    """What one key shows in one scope. While it is stale, it has no body."""

    key = TextField()
    kind = TextField()
    scope = TextField()
    shelf = TextField()
    at = BigIntegerField()
    body = BlobField()

    class Meta:
        table_name = "conclusion"
        primary_key = CompositeKey("key", "kind", "scope")
        indexes = ((("shelf", "scope", "at", "key"), False),)


class AcrossRow(Model):
    """What a cadence last found across a scope's keys, and from which runs."""

    scope = TextField(primary_key=True)
    stamp = TextField()
    digest = BigIntegerField()
    body = BlobField()

    class Meta:
        table_name = "across_keys"


class Tally(Model):
    """Running totals for a scope or a pattern: a row a day, and one for all time."""

    kind = TextField()
    day = IntegerField()
    name = TextField()
    home = TextField()
    runs = BigIntegerField()
    successes = BigIntegerField()
    failures = BigIntegerField()
    unknown = BigIntegerField()
    timed = BigIntegerField()
    seconds = BigIntegerField()
    checksum = BigIntegerField()

    class Meta:
        primary_key = CompositeKey("kind", "day", "name", "home")


class DirectiveRow(Model):
    key = TextField(primary_key=True)
    home = TextField()
    kind = TextField(index=True)
    at = BigIntegerField()
    body = BlobField()

    class Meta:
        table_name = "directive"


class DropRow(Model):
    """An archived drop whose every record has been committed."""

    home = TextField()
    name = TextField()

    class Meta:
        table_name = "committed_drop"
        primary_key = CompositeKey("home", "name")


class Holder(Model):
    """A home whose archive has a record that stands in the database under another home's id."""

    key = TextField()
    home = TextField()

    class Meta:
        primary_key = CompositeKey("key", "home")


class Forgotten(Model):
    """A key that every home must erase. `traces` begins with its run's week, if it had one."""

    key = TextField(primary_key=True)
    traces = TextField()


class Memo(Model):
    """A small JSON value, such as the last run of a job."""

    name = TextField(primary_key=True)
    value = BlobField()


class InsightRow(Model):
    """What a cadence found. It `holds` if the last run of that cadence found it again."""

    id = TextField(primary_key=True)
    cadence = TextField()
    holds = BooleanField()
    created = BigIntegerField()
    updated = BigIntegerField()
    expires = BigIntegerField()
    body = BlobField()

    class Meta:
        table_name = "insight"
