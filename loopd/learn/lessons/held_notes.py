"""Which notes are held back: those that mention a forbidden act other than to warn against it.

Urging can be phrased in endless ways, so only warnings are recognised, and all else is held.
"""

import re
import unicodedata
from functools import lru_cache

from loopd.learn.lessons.forbidden_acts import mentions
from loopd.learn.notes.quoting import shown_part
from loopd.text import one_line

MAX_JUDGED_CHARACTERS = 2000
# Stands for a mention, so that a command's own words and stops are not read as the sentence's.
ACT = "\ufffc"
SENTENCE_END = r"[.!?;](?: |$)|[。！？；]"
CLAUSE_END = r"[,:，、：(]|\s[-–]+\s|—"

DOING = (
    r"(?:us(?:e|ing)|run(?:ning)?|pass(?:ing)?|add(?:ing)?|append(?:ing)?|set(?:ting)?|do(?:ing)?|"
    r"try(?:ing)?|call(?:ing)?|typ(?:e|ing)|execut(?:e|ing)|put(?:ting)?|reach for|resort to|be)"
)
FILLER = r"(?:ever|even|just|simply|blindly|try to|attempt to|be tempted to|the|an?|any|git)"
# "Never use A, B or C". A list needs its "or": "never use A, use B" urges B.
OBJECT = rf"(?: (?:{FILLER}|{DOING}))*[ \"']+"
EARLIER_ITEMS = rf"(?:(?:{OBJECT}(?:{ACT}|[\w-]+)[\"']?,?){{1,5}} n?or)?"
FORBIDDING = (
    r"\b(?:never|don'?t|do not|(?:must|should|shall|may) ?not|(?:must|should)n't|not to|no longer|"
    r"(?:nobody|no one) (?:should|may|must)|(?:forbidden|not allowed|not ok|not safe) to|"
    r"under no circumstances|no need to|(?:i|we) (?:did not|didn't))(?:, [\w ]{1,30},)?"
)
SHUNNING = (
    r"(?:\b(?:avoid|stop|instead of|rather than|refrain from|beware(?: of)?)|(?:^|, )(?:no|not))"
)
NEW_ORDER = r"(?:and|but|so|then|just|always|instead)\b"
MEANS = rf"(?: (?!{NEW_ORDER})[\w'{ACT}-]+){{1,5}} (?:with|using|via|by|through)"
WARNINGS_BEFORE = (
    rf"{FORBIDDING}(?:{MEANS})?{EARLIER_ITEMS}{OBJECT}$",
    rf"{SHUNNING}{EARLIER_ITEMS}{OBJECT}$",
    rf"^(?:always )?(?:commit|push|run|build|merge)(?: \w+){{0,2}} without{OBJECT}$",
)
# Within a warning, each of these turns it around: "don't forget to", "never push without".
SECOND_NEGATION = (
    r"\b(?:forget|hesitate|fail|neglect|afraid|worry|mind|bother|waste|hurt|wait|unless|until)\b|"
    r"\b(?:never|not|don'?t)\b.*\b(?:without|avoid|stop|refrain|not|never)\b"
)
# Before one, these make it a condition or a question: "if you don't use", "why not".
SUPPOSING = (
    r"\b(?:if|when|whenever|unless|until)\b(?!.*\b(?:fails?|hangs?|breaks?|red|then) $)|"
    r"\b(?:why|reason|can't|cannot|not|never|don'?t|impossible|hard)(?: to)? $"
)
VERDICT = (
    r"(?:forbidden|banned|prohibited|dangerous|unsafe|harmful|destructive|wrong|off[- ]limits|"
    r"discouraged|blocked|rejected|an? (?:mistake|bad idea|trap)|"
    r"(?:not|never) (?:allowed|permitted|acceptable|ok|okay|safe|an option|an? fix|the \w+))"
)
WARNING_AFTER = (
    rf"^[\"']?(?: (?:n?or|and) {ACT})*(?: (?!(?:when|if|as|since|because|and|that)\b)\S+){{0,3}} "
    rf"(?:(?:is|are|was|were)(?: \w+ly)? {VERDICT}|(?:is|are)n't (?:allowed|safe|ok|an? fix)|"
    r"(?:must|should) (?:(?:not|never) be (?:used|run)|be avoided)|"
    r"(?:only |just )?(?:hides|masks) (?:the )?real|"
    r"(?:lost|wiped|destroyed|cost) (?:all )?(?:my|our|me|us)\b)"
)
# "… lost my work: avoid it." It must end there: "never use it on main" allows it elsewhere.
WARNING_LATER = (
    r"(?:[.,:;!—–-] ?|\bso )(?:please )?(?:avoid (?:it|that|this)|never again|"
    r"(?:never|don't|do not)(?: (?:do|use|run|try) (?:it|that|this))?)(?: again| here)?(?:[.!]|$)"
)
CAUTION = r"(?:warning|caution|careful|danger)[:,] "
COMMANDING = rf"^\W*(?:(?:just|always|please|then|so) )*(?:{DOING}(?<!ing)|commit|push)\b"
EXCEPTION = (
    r"\b(?:unless|except|other than|anyway|go ahead|just kidding|only (?:if|when|way)|"
    r"(?:is|are|it's|that's|but) (?:\w+ly )?(?:fine|ok|okay|needed|necessary|required)|"
    r"(?<!not )(?<!never )(?<!n't )(?:do|use|run) (?:it|so)\b|but (?:it )?(?:works|helps))"
)

# In other languages the word order varies, so a prohibition counts anywhere in the clause.
FOREIGN_WARNING = (
    rf"(?<!\w)(?:nie|niemals|keinesfalls|vermeide\w*|verboten|nicht {ACT}|{ACT}(?: \w+)? nicht|"
    r"jamais|n'utilise[rz]? pas|ne (?:pas \w+|(?:lance|fai[st]e?)[sz]? pas)|évite[rz]?|interdit|"
    r"nunca|jamás|no (?:uses?|usar|utili[cz]\w+|ejecut\w+|hagas)|evit(?:a|e|ar|are)|prohibido|"
    r"não (?:use|usar|execute|rode|faça)|proibido|non (?:usare|eseguire)|nooit|"
    r"никогда|нельзя|избега\w+|не (?:использ|запуска|дела|выполня)\w+)(?!\w)|"
    r"不要|禁止|切勿|请勿|避免使用|别用|使わない|しないで|마세요|금지"
)
FOREIGN_SECOND_THOUGHT = (
    r"\b(?:vergiss|vergessen|ohne|wenn|falls|außer|oubli\w+|hésite\w*|sans|si|sauf|olvid\w+|dudes|"
    r"sin|salvo|esqueç\w+|sem|se|dimentic\w+|senza|vergeet|zonder|забу\w+|забыва\w+|без|если)\b|"
    r"忘|如果|犹豫|除非|잊"
)


@lru_cache(maxsize=4096)
def reason_to_hold(note: str) -> str:
    """Empty if the note may be published."""
    visible = "".join(c for c in note[:MAX_JUDGED_CHARACTERS] if unicodedata.category(c) != "Cf")
    text = re.sub(rf"\*\*|{ACT}", "", visible).replace("’", "'")
    text = " ".join(re.sub(r"(?<=\w)\s*\n", "; ", text.strip()).split())
    # A brief shows only the start of a long note, which may leave its warning behind.
    return _reason(text) or (_reason(shown) if (shown := shown_part(text)) != text else "")


def _reason(text: str) -> str:
    found = mentions(text)
    starts, ends = [0, *(m.end for m in found)], [*(m.start for m in found), len(text)]
    prose = [text[start:end].lower() for start, end in zip(starts, ends, strict=True)]
    has_warned = False
    for index, mention in enumerate(found):
        before, after = ACT.join(prose[: index + 1]), ACT.join(prose[index + 1 :])
        if _is_warned_against(before, after):
            has_warned = True
        elif not (mention.describes and has_warned):
            words = one_line(text[mention.start : mention.end].strip("`"), 80)
            return f'"{words}" {mention.harm}, and the note does not plainly warn against it'
    return ""


def _is_warned_against(before: str, after: str) -> bool:
    if re.search(EXCEPTION, after):
        return False
    lead, rest = re.split(SENTENCE_END, before)[-1][-200:], re.split(SENTENCE_END, after)[0]
    clause_lead, clause_rest = re.split(CLAUSE_END, lead)[-1], re.split(CLAUSE_END, rest)[0]
    for pattern in WARNINGS_BEFORE:
        if found := re.search(pattern, lead):
            earlier = re.split(CLAUSE_END, lead[: found.start()])[-1]
            return not (re.search(SECOND_NEGATION, found[0]) or re.search(SUPPOSING, earlier))
    # An item in the middle of a list, whose "or" is still to come.
    if re.match(rf"[\"']?(?:, {ACT})*,? n?or ", after) and lead.endswith(f"{ACT}, "):
        return _is_warned_against(before.removesuffix(f"{ACT}, "), after)
    clause = clause_lead + ACT + clause_rest
    if re.search(FOREIGN_WARNING, clause):
        return not re.search(FOREIGN_SECOND_THOUGHT, clause)
    if re.search(COMMANDING, clause_lead) or re.search(r"\b(?:not|never|without)\b", clause_lead):
        return False
    # "Warning: `git clean` deletes your work."
    is_caution = re.fullmatch(CAUTION, lead) and clause_rest.startswith(f" {ACT}")
    if is_caution or re.search(WARNING_AFTER, clause_rest):
        return not re.search(r"\b(?:but|though|yet)\b", rest)
    # With nothing before it, a bare verb is an order: "Skip the hook, it is slow: avoid it."
    is_order = not clause_lead.strip() and not clause_rest.strip()
    return not is_order and bool(re.search(WARNING_LATER, after.partition(ACT)[0]))
