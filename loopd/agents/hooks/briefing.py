"""The brief: at the start of a session, and again when its context has been compacted."""

from loopd.agents.hooks.dialect import START, text_at
from loopd.agents.hooks.session import Session, listed
from loopd.git import is_checkout
from loopd.hook_files import note_checkout


def respond(session: Session) -> str:
    memory = session.memory
    if session.occasion != START:
        compaction = session.dialect.last_compaction(session.event)
        if compaction in ("", memory.compaction):
            return ""
        memory.compaction = compaction
    if text_at(session.event, "source") != "resume":
        memory.start_afresh()
    brief = _without_what_is_written_down(
        session, session.published.brief(session.remembering_agent)
    )
    if is_checkout(session.top):
        note_checkout(session.places, memory.project, session.top)
    told = [x["id"] for x in session.published.lessons if f"[{x['id']}]" in brief]
    memory.briefed = sorted({*(memory.briefed or ()), *told})
    return brief


def _without_what_is_written_down(session: Session, brief: str) -> str:
    lessons = [x for x in session.published.lessons if f"[{x['id']}]" in brief]
    if not (known := [lesson for lesson in lessons if session.is_written_down(lesson)]):
        return brief
    head, *sections = brief.rstrip("\n").split("\n\n## ")
    kept = []
    for heading, *lines in (section.split("\n") for section in sections):
        for at, line in enumerate(lines):
            its = [lesson for lesson in lessons if f"[{lesson['id']}]" in line]
            if any(lesson in known for lesson in its):
                lines[at] = listed(lesson for lesson in its if lesson not in known)
        kept += ["\n".join([heading, *filter(None, lines)])] if any(lines) else []
    return "\n\n## ".join([head, *kept]) + "\n" if kept else ""
