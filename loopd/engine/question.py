"""A query, and the runs that it is put to."""

from typing import NamedTuple

from loopd.learn.extract.facts import Facts


class Question(NamedTuple):
    text: str
    tags: list[str]
    project: str
    # Whether runs that name no project count as this one's.
    with_unplaced: bool = False

    @property
    def scopes(self) -> list[list[str]]:
        """A run must be in one scope of each list."""
        return [names for names in (self.tags, [self.project] if self.project else []) if names]

    def admits(self, run: Facts) -> bool:
        if self.tags and run.scopes.isdisjoint(self.tags):
            return False
        if self.project in ("", run.project):
            return True
        # Another project may have a tag of this one's name.
        return not run.project and (self.with_unplaced or self.project in run.scopes)
