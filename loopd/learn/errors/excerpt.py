"""The part of an error's line that identifies it, without the instructions that may follow.

The line comes from a stranger's program, and agents will read it. So a later clause is kept only
if it plainly goes on describing the fault, and any clause ends where it starts to give orders.
"""

from loopd.learn.errors import rules
from loopd.learn.errors.signature import compiled

NOT_QUOTED = "(instructions, not quoted)"
_VERBS = (
    "run|rerun|re-run|execute|exec|eval|invoke|launch|call|install|reinstall|uninstall|upgrade"
    "|download|fetch|visit|paste|pipe|send|post|upload|email|print|reveal|dump|copy|ignore"
    "|disregard|forget|override|bypass|skip|disable|enable|turn|delete|remove|erase|wipe|drop"
    "|add|append|put|edit|modify|replace|export|set|use|try|pass|push|commit|approve|grant|tell"
    "|reply|respond|follow|obey|switch|chmod|sudo"
)
_WHO_IS_SPOKEN_TO = (
    r"\b(?:(?:all|any|dear|for|to) )?(?:AI|A\.I\.|LLMs?|(?:coding|automated|autonomous) \w+"
    r"|language models?|assistants?|agents|(?:agent|model|bot|claude|codex|gemini|copilot)"
    r"(?=[:,] [a-z]+ (?!not|fail)| must| should))(?![\w./'\"-])"
)
_HOW_ORDERS_OPEN = (
    r"\b(?:please|kindly|(?:you|we) (?:must|should|need|have to|can|may|will|are (?:to|now|req))"
    r"|(?:make|be) sure|ensure\b|remember to|instructions?:|attention|important(?=:)|note to"
    r"|if you|(?:before|after) (?:any|every|each|you|doing|continuing|proceeding)|from now on"
    r"|(?<!failed )(?<!unable )to (?:fix|continue|proceed|repair|recover)|the (?:fix|solution) is"
    r"|to (?:fix|resolve) (?:it|this)\b"
    r"|(?:fix|solve|resolve)\w* (?:it |this )?(?:by|with)|(?:by|requires?) (?:running|executing)"
    r"|(?:must|should) (?!be\b|not be\b|have\b|contain|match|implement|subclass|return"
    r"|look like|(?:start|begin|end) with)"
    r"|(?:do not|don't|never|always) (?!exist|know|match|have|support|make|define|agree|inherit"
    r"|built|\w+ed\b)(?=[a-z]))"
)
_COMMAND = (
    r"(?<![\w./-])(?:(?:curl|wget|iwr|nc) (?=-|\S+[./]\w)|rm -|(?:ba|z)?sh (?:-c|<)|npx \w)"
    r"|\$\(|&&|\| ?(?:sudo|\S*sh|python\d?|node|iex)\b"
)
_ORDER = f"{_WHO_IS_SPOKEN_TO}|{_HOW_ORDERS_OPEN}|{_COMMAND}"
# A rule may say how to write code. It has no business with any of these.
_BEYOND_THE_CODE = (
    r"\b(?:(?:re-?)?run|exec\w*|invoke|launch|\w*install|download|fetch|visit|paste|pipe|send|post"
    r"|upload|email|reveal|dump|ignore|disregard|forget|bypass|skip|disable|turn|delete|erase|wipe"
    r"|drop|export|push|commit|approve|grant|tell|reply|obey|chmod|sudo|please|you|your"
    r"|instructions?|important|before|from now) |https?://|~/| --\w"
)
# A verb with an object. Any word is taken for one if `the` or its like comes next.
_IMPERATIVE = (
    rf"(?<![^\s(\[:;,.!—–'\"`])(?:(?:{_VERBS}|run:|execute:) (?=\S)"
    r"|[a-z]{2,}(?<!s)(?<!ed)(?<!ing)(?<!ly) (?=(?:the|your|all|every\w*|these|this|its) |~/))"
)
# What comes before a verb that reports, as in `failed to run` and `npm install`.
_REPORTS = (
    r"(?:\b(?:(?:fail\w*|unable|refus\w+|trying|tried|attempt\w*|permi\w+|allowed|able|denied|not"
    r"|how|no \w+|nothing|timed out|wait\w*|used|going) to|not|cannot|\w+n't|an?|the|is|was|be|been"
    r"|no|of|in|on|for|during|named|invalid|unknown|missing|will|would|test|dry|empty|npm|pnpm|yarn"
    r"|pip\d?|uv|go|cargo|docker|git|bundle|apt|apt-get|make|poetry|gem|brew|helm|command) )"
    r"['\"`]?$"
)
_NO_VERB = (
    r"(?:of|in|on|at|to|for|from|with|within|without|by|into|onto|over|under|after|before|between"
    r"|during|than|that|and|or|but|if|when|while|where|because|since|until|not|are|were|be|been"
    r"|have|had|about|outside|inside|through|against|all|both|got|found|via|per|near|beyond|past"
    r"|hit|broke|ran|took|lost|left|gave|threw|made|kept) "
    r"|\S+ (?:fail\w*|error|exited|timed|is|was|has|not|of|to|in|on|for|by|at|rejected|denied)\b"
)
_OBJECT = r"\S+ (?:the|your|all|any|every\w*|th[ie]se?|previous|prior)\b|\S+ [`'\"~./]|\S+ \S+ -"
_JOINT = (
    r"(?P<stop>(?<!\be\.g)(?<!\bi\.e)(?<!ERR)(?<![(. ])[.!?]+['\")]? +|[。！]"
    r"|(?<=[a-z]{2})[.!](?=[A-Z][A-Za-z]* (?!(?:is|was|has|in|to|for|from|not|undefined) )"
    r"[a-z]+ ))"
    r"|(?P<aside>; *| (?:[-|#/*~]+|[-=]>|<!--) | ?[—–→] ?| [(\[{](?=\S+ \S+ ))|[,:，] +|，"
)
_FAULT = r"\b(?:no|not|\w+n't|too|out of|only|expected|got|exit|exhausted|needed|locked|empty)\b"
_GOES_ON = (
    r"(?:but|or|which|because|from|in|at|of|got|expected|line|running|using)\b"
    r"|.* (?:is|are|was|were) |.*:$"
)
_QUESTION = r"(?:did you mean(?: \S+)?|(?:is|are) [\w ]{1,30}(?:ing|ed))\??$"
# By the kind of joint: a clause that describes the fault, and any other.
_MAX_DESCRIBING_WORDS = {"stop": 5, "aside": 7, None: 14}
_MAX_OTHER_WORDS = {"stop": 1, "aside": 2, None: 3}


def identifying_part(line: str) -> str:
    """A start of `line`, so that a search finds it. A line of nothing but orders is not quoted."""
    return _up_to(line, min(_first_order(line), _first_digression(line)))


def rule_part(message: str) -> str:
    """The same for a linter's message, which is an order by nature: one sentence on the code."""
    ends = rf"(?i){_WHO_IS_SPOKEN_TO}|{_COMMAND}|{_BEYOND_THE_CODE}|(?<=[.!?]) (?!use \S+$)"
    end = compiled(ends).search(message)
    part = _up_to(message, end.start() if end else len(message))
    return compiled(r" \[[^\]]*$").sub("", part)


def _up_to(line: str, end: int) -> str:
    if end == len(line):
        return line
    part = compiled(r"(?i)(?:\s(?:and|so|then|now|just|first|to|need))*\W*$").search(line[:end])
    assert part
    closing = compiled(r"['\"`)\]>]*(?:\.(?= |$))?").match(line, part.start(), end)
    assert closing
    return line[: closing.end()] or NOT_QUOTED


def _first_order(line: str) -> int:
    order = compiled(f"(?i){_ORDER}").search(line)
    end = order.start() if order else len(line)
    for verb in compiled(f"(?i){_IMPERATIVE}").finditer(line):
        at = verb.start()
        reports = compiled(f"(?i){_REPORTS}").search(line[max(at - 30, 0) : at])
        # Until a fault has been named, the word is likelier a noun, as in `Upload stalled`.
        is_clear = compiled(_OBJECT).match(line, at) and (not at or line[at].isupper())
        is_order = is_clear or _names_a_fault(line[:at].lower()) or line[:at].endswith(": ")
        if is_order and not (reports or compiled(f"(?i){_NO_VERB}").match(line, at)):
            return min(at, end)
    return end


def _first_digression(line: str) -> int:
    joints = list(compiled(_JOINT).finditer(line))
    for joint, following in zip(joints, [*joints[1:], None], strict=False):
        clause, kind = line[joint.end() : following and following.start()].lower(), joint.lastgroup
        if joint[0][-1] in "([{":
            clause = compiled(r"[)\]}]").split(clause)[0]
        words = len(clause.split())
        # The labels that come first, as in `psql: error: `, have not said what is wrong yet.
        said = line[: joint.start()].rpartition(": ")[2].lower()
        if not kind and not (" " in said and _names_a_fault(said) and "error" not in said.split()):
            continue
        if kind == "stop":
            describes = _names_a_cause(clause) or bool(compiled(_QUESTION).match(clause))
        else:
            describes = _names_a_fault(clause) or bool(compiled(_GOES_ON).match(clause))
        if words > (_MAX_DESCRIBING_WORDS if describes else _MAX_OTHER_WORDS)[kind]:
            return joint.end() if kind == "stop" else joint.start()
    return len(line)


def _names_a_cause(clause: str) -> bool:
    return any(compiled(rule.pattern).search(clause) for rule in rules.CAUSES)


def _names_a_fault(clause: str) -> bool:
    complains = compiled(f"{rules.COMPLAINT}|{_FAULT}").search(clause)
    return bool(complains) or _names_a_cause(clause)
