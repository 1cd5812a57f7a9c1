from loopd.learn.lessons.model import Lesson
from loopd.publish.promoted import Block, with_lessons


def test_a_new_kind_of_lesson_is_promoted_after_the_others():
    lessons = [Lesson(kind, kind, "", 1, 1, advice=f"A {kind}.") for kind in ("new", "note")]
    assert with_lessons(Block(""), lessons, ()).lines == ("- A note.", "- A new.")
