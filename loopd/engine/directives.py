"""What people have told loopd, as it stands now."""

from loopd.engine.core import Engine
from loopd.engine.findings import latest_findings, supported
from loopd.learn.lessons.overrides import Overrides, StoredDirective, overrides_of
from loopd.record.directives import Finding
from loopd.store.drops import directives


def standing_directives(engine: Engine) -> list[StoredDirective]:
    """Oldest first, without the findings that were replaced or have lost their evidence."""
    given = directives(engine.db)
    findings = latest_findings(given)
    standing = supported(engine, findings) if findings else {}
    return [g for g in given if g.key in standing or not isinstance(g.directive, Finding)]


def current_overrides(engine: Engine) -> Overrides:
    return overrides_of(standing_directives(engine), engine.rules())
