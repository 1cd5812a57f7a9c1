"""What only reports how one task went, and is of no use to the next."""

import re
from functools import lru_cache

from loopd.learn.notes import vocabulary
from loopd.learn.notes.sentences import BRACKETED, masked, pieces
from loopd.learn.notes.terms import names_in, terms_of, words_in
from loopd.learn.notes.worth import COMMAND, CONCRETE, OWN_STORY, gives_advice

CHECKS = (
    r"(?:tests?|specs?|suites?|checks?|lint\w*|builds?|ci|hooks?|pipeline|type-?checks?|examples|"
    r"everything|clippy|vet|tsc|mypy|rubocop|eslint)"
)
GOOD = r"(?:pass(?:e[sd]|ing)?|green|clean(?:ly)?|ok|succeed(?:s|ed)|successful(?:ly)?|happy|fine)"
HASH = r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b"
TALLY = (
    r"(?<![\w.:=-])\d[\d,]*(?: ?/ ?\d+| of \d+)? (?:(?:new|more|unit|existing|integration|\w+) )??"
    r"(?:tests?|specs?|examples?|doctests?|cases?|assertions?|passed|passing|pass|failed|failing|"
    r"failures?|skipped|green|offenses|pruebas|testes|bestanden)\b"
)
# Work that is left to do, to the end of the sentence.
PLAN = re.compile(
    r"\W*(?:next(?: steps?| up)?|to-?do|follow[- ]?ups?|remaining|still to do|left to do|later|"
    r"future|pending|outstanding|open|idea|nächste schritte|à faire|pendiente)"
    r"(?: work| items?| questions?| tasks?)?\s*(?::|[-–—] )|todo\b|"
    r"(?:the )?next steps? (?:is|are|would|will)\b|(?:next,? )?(?:someone|somebody) (?:sh|c)ould|"
    r"next,? (?:we|i) |(?:as )?a (?:follow[- ]?up|later|future) |it would be (?:nice|good) to|"
    r"the next (?:agent|person|run) (?:could|can|might|may) ",
    re.IGNORECASE,
)
# So is this, unless it gives a command.
PUT_OFF = re.compile(
    r"(?i)^(?:i |we )?(?:might want to|could (?:also|use)|did(?:n't| not) get (?:to|round))\b|"
    r"\bstill (?:needs? (?:to|\w+ing)|missing\W*$)|\b(?:at some point|some ?day)\b|"
    r"\b(?:should|could|would|might|consider)\b.*\b(?:later|eventually|in the future)\W*$|"
    r"\bin a (?:later|future|separate) (?:pr|change|task)\W*$|\b(?:as|for|needs?) a follow[- ]?up\b"
)
DIFFSTAT = re.compile(r"\d+ files? changed")
REPORT = re.compile(r"\W*(?:status|results?|outcome|summary|verified|verification):", re.IGNORECASE)
# Whatever else the clause says.
ALWAYS = re.compile(
    r"^(?:nothing|not much|no (?:additional|further|extra) (?:context|info\w*|remarks))\b"
    r"(?!.*\b(?:is|are|may|can|must|should|will|works?|runs?|gets?|without|until|unless)\b)"
    r"[\w ]*\W*$|"
    r"^(?:fixes|closes|resolves) #\d+\W*$|"
    r"^work in progress\b|^everything (?:compiles|builds)\W*$|^let me know\b|"
    r"^(?:it |this )?should (?:be (?:good|fine|ready|ok|all)|work)[\w ]{0,9}\W*$|"
    r"\b(?:still|left|yet|remains?) to (?:do|write|add|be (?:done|written|added))\b|"
    r"^(?:there (?:is|was|were|are) |i (?:have|had|hit|saw) )?(?:nothing|no(?:ne)?)(?: \w+){0,2}? ?"
    r"(?:special|notable|unusual|else|of note|noteworthy|surprises?|surprising|issues?|problems?|"
    r"errors?|gotchas?|blockers?|caveats?|"
    r"notes?|concerns?|regressions?|to (?:note|report|add|flag|mention))"
    r"(?: \w+){0,4}\W*$|"
    r"^(?:committed|pushed|merged|landed|shipped|submitted)\b(?! \w+ (?:must|are|is|gets?)\b)"
    r"(?!.*\b(?:because|since|had to|must|only|--\w))|"
    r"^see (?:https?://\S+|(?:the )?(?:pr|mr|diff|commit)\b.{0,20})$|"
    r"^\W*(?:all |task |work |it |this |everything )?(?:is |was |went )?(?:an? |pretty |very )?"
    r"(?:done|complete[d]?|finished|good|fine|ok|okay|lgtm|smooth(?:ly)?|straightforward|simple|"
    r"easy|trivial|routine|small|success(?:ful)?|fixed|ready|works?|worked|as (?:expected|planned))"
    r"(?: (?:change|task|fix|one|now|overall|successfully|as \w+|"
    r"for review|to merge|first \w+))*\W*$|"
    r"^(?:nichts besonderes|keine besonder|rien à signaler|nada (?:que|a|especial)|erledigt|"
    r"fertig|terminé|listo)|"
    r"^(?:完成|完了|特になし|готово)\W*$",
    re.IGNORECASE,
)
# Unless the clause goes on to say what it takes.
USUALLY = re.compile(
    rf"{TALLY}|{HASH}|\b{CHECKS}\b(?: \S+){{0,4}}? {GOOD}\b(?! (?:the|a|an|it|\W))|"
    rf"\b(?:all|both) (?:\w+ )?{GOOD}\b|^\S+(?: \S+){{0,3}} (?:is|are) (?:green|clean)\W*$|"
    r"\b(?:pr|mr|pull request|merge request)\b(?: ?[#!]?\d+|.{0,20}\b(?:open|up|ready|merged))|"
    r"\b(?:opened|raised|created|filed) (?:an? |the )?(?:draft )?(?:pr|mr|pull request|issue)\b|"
    r"\b(?:ready for|awaiting|waiting (?:for|on)) (?:\w+ )?(?:review|merge|approval)\b|"
    r"\b(?:nothing|no(?: \S+){1,3}) (?:was|were|has been|have been) \w+(?:ed|de|run)\b|"
    r"^no(?: \w+){1,3} (?:changed|touched|modified|skipped|installed|made)\b|"
    r"\b(?:was|were|is|are) (?:not (?:run|tested|touched|changed)|untested)\b|"
    r"^(?:i |we )?(?:did not|didn't|have not|haven't) (?:run|test|touch|chang|push|commit)|"
    r"\b(?:passed|failed|skipped|total): ?\d|\bworks? as (?:expected|intended)\b|"
    r"\b(?:took|spent) (?:me )?(?:about |~)?\d+ ?min|"
    r"\balle tests\b.*\b(?:grün|bestanden|laufen)|\btous les tests passent|"
    r"\btod[oa]s (?:los|las|os) \w+ pas|测试(?:全部|均|都)?通过|"
    r"テスト.{0,6}(?:成功|通過|パス)|тесты про",
    re.IGNORECASE,
)
CONDITION = re.compile(
    r"\b(?:only|if|unless|until|when|whenever|once|because|without|even|on main|flaky|again)\b|"
    r"\b(?:after|with|under|using|via) (?:\w+ing\b|you\b|[`'\"]|-|\S*[=/]|\w+ [\d-])|"
    r"\b(?:fails?|hangs?|breaks?|broke|takes?|rejects?|introduced|since|pinned|share|hits?)\b",
    re.IGNORECASE,
)
CLAUSE_END = re.compile(
    r";\s+|；|\s[-–—]+\s|,? but\s|"
    r",? (?:and|so) (?=(?:then |now )?(?:all|the|everything|\d+|tests)\b)|"
    r", (?=(?:after which|after that|then|now|all|\d+|tests|no|nothing|committed|pushed|pr)\b)",
    re.IGNORECASE,
)
COUNT = re.compile(r"(?i)(?<![\w.:=-])\d[\d,]*(?:/\d+)? (?=(?:tests|specs|examples) (?:\w+ )?pass)")

WORK = terms_of(vocabulary.WORK | vocabulary.PROGRESS)
# A percentage, a branch's name, or a person's.
FIGURE_OR_NAME = re.compile(
    r"\d+(?:\.\d+)? ?%|\b(?:feat|feature|fix|chore|agent)/\S+|(?<=eviewer is )\w+|\bn/a\b"
)
# It may be a lasting fact, or go on from the sentence before.
STANDS = re.compile(
    r"(?i)^(?:it|they|this|that|so|then|otherwise)\b|\b(?:slow|down|broken|red|back|fixed|"
    r"automatic\w*|every|each|(?:is|are) (?!finished|completed|merged|pushed|untested)\w+ed \w+)\b"
)


def without_status(sentence: str) -> str:
    """The sentence less the clauses and asides that report status. It may be left empty."""
    is_put_off = PUT_OFF.search(sentence) and not (COMMAND.search(sentence) or "never" in sentence)
    if (
        is_put_off
        or DIFFSTAT.match(sentence)
        or PLAN.match(sentence)
        or _names_only_the_work(sentence)
    ):
        return ""
    text = _without_asides(sentence)
    clauses = list(pieces(text, CLAUSE_END))
    kept = [(clause, end) for clause, end in clauses if not is_status(clause)]
    if len(kept) < len(clauses):
        text = "".join(clause + end for clause, end in kept[:-1]) + "".join(c for c, _ in kept[-1:])
        text += "." if kept and sentence.endswith(".") and not text.endswith(".") else ""
    return "" if _names_only_the_work(text) else COUNT.sub("", text).strip()


def _names_only_the_work(sentence: str) -> bool:
    """Status can be put in endless ways, but in few nouns. A rule may have the same ones."""
    text = FIGURE_OR_NAME.sub(" done ", sentence)
    if not names_in(text) <= WORK or CONCRETE.search(text):
        return False
    is_lasting = gives_advice(text) or CONDITION.search(text) or STANDS.search(text)
    return not (is_lasting or vocabulary.PROGRESS.isdisjoint(words_in(text.lower())))


@lru_cache(maxsize=4096)
def is_status(clause: str) -> bool:
    prose = masked(clause.strip(), brackets=False)
    if (
        ALWAYS.search(prose)
        or PLAN.match(prose)
        or (REPORT.match(prose) and not gives_advice(clause))
    ):
        return True
    if not USUALLY.search(prose) and not re.search(rf"(?i)commit\w* (?:as )?`{HASH}", clause):
        return False
    return not (CONDITION.search(clause) or gives_advice(clause))


def _without_asides(sentence: str) -> str:
    for found in reversed(list(BRACKETED.finditer(masked(sentence, brackets=False)))):
        start, end = found.span()
        aside = sentence[start + 1 : end - 1]
        is_story = OWN_STORY.search(aside) and not re.search(r"[`=]|\s-|\b(?:use|ran)", aside)
        if sentence[start - 1 : start] == " " and (is_story or is_status(aside)):
            sentence = sentence[: start - 1] + sentence[end:]
    return sentence
