"""How much a sentence sounds like a rule. In a language with no cues here, repeats alone count."""

import re

from loopd.learn.rules.sentences import terms_of


def _any_of(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{spaced})(?!\w)" + (f"|{unspaced}" if unspaced else ""), re.I)


# It is meant to hold from now on.
STANDING = _any_of(
    "always|never|every time|each time|whenever|from now on|in (?:the )?future|going forward"
    "|as a rule|remember to|don['’]?t forget|immer|nie|niemals|toujours|jamais|siempre|nunca"
    "|sempre|altijd|nooit|zawsze|nigdy|всегда|никогда|завжди|ніколи|asla|her zaman",
    "總是|总是|一律|永遠|永远|每次|以後|以后|務必|务必|記得|记得|一定要|必ず|常に|毎回|絶対|항상|절대|반드시",
)
FORBIDDING = _any_of(
    r"(?<!\bi )(?<!they )(?:do not|don['’]?t)(?! (?:know|think|see|understand|have|care|like))"
    "|should(?: not|n['’]?t)|must(?: not|n['’]?t)|avoid|stop|, not|nicht|keine?n?|ne \\w+ pas"
    "|no (?:uses|hagas)|não|evita|evite|niet|не|нельзя",
    "不要|不用|不准|禁止|請勿|请勿|避免|ないで|禁じ|마세요|말고",
)
# It says how the work is to be done, and not what the work is.
MANNER = _any_of(
    "before|first|after|instead|rather than|only|each|every|per|make sure|ensure|prefer|keep|must"
    "|important|as you go|unless|bevor|vor|zuerst|statt|nur|avant|d'abord|plutôt|antes|primero"
    "|primeiro|en vez|em vez|prima|invece|перед|сначала|вместо|только",
    "之前|先|之後|之后|而不是|必須|必须|前に|まず|代わりに|전에|먼저|대신",
)
# The agent left something out, or did it again.
COMPLAINING = _any_of(
    r"you (?:forgot|missed|didn['’]?t|did not|keep|still)|(?:did|have) you|why did you|i (?:said"
    r"|told you|asked)|fail(?:s|ed|ing)|fix|broken|too (?:long|many|much)|also|as well|vergessen"
    "|oublié|olvidaste|esqueceu|забыл|опять",
    "忘了|也要|還是|还是|忘れ",
)
# It holds for this once.
PERMITTING = _any_of(
    r"(?<!if )(?:you|u) (?:can|may)(?!['’]t| not| never| only)|go ahead|feel free|for now"
    "|this time|this once|for this (?:one|task|session)|today|(?:it['’]?s|is|that['’]?s) (?:ok"
    "|okay|fine) to|(?:are|['’]re) allowed|i (?:allow|authori[sz]e|approve)|you have (?:my )?"
    "permission|diesmal|du darfst|cette fois|tu peux|esta vez|desta vez|por ahora|por enquanto"
    "|на этот раз|можешь",
    "這次|这次|暫時|暂时|今回|이번만",
)
# It is about something that only its own conversation shows.
POINTING = _any_of(
    r"this|these|those|that one|here|above|following|(?:option|step|phase|issue|story) #?\d+"
    r"|look at"
)
# It has an id, a ticket, a path on one machine or a terminal's symbols, or is one bare name.
PASTED = re.compile(
    r"\b(?=[a-f]*\d)[\da-f]{7}|\b[A-Z]{2,}-\d{2}|#\d|(?i:home|users|tmp)[/\\]\S|[\ue000-\uf8ff⇡⇣➜]"
    r"|\w{30}|^@|^[!-~]+$"
)
SLASH_COMMAND = re.compile(r"/[\w:-]+(?: \S+)?$")
# A program's prompt, or a client's own notice.
HARNESS = re.compile(
    r"(?i)\s*(?:you are (?:an?|the) |your (?:task|job|role) is|this session is being continued"
    r"|caveat: |stop hook feedback|base directory for this skill|implement the following plan)"
)
# What rules are about in any project. People use many of these words in other languages too.
PRACTICES = frozenset(
    terms_of(
        "test lint linter format fmt typecheck commit push branch rebase squash merge pr draft "
        "review changelog readme docs documentation comment duplicate duplication reuse helper "
        "dependency naming convention style plan subagent ci kommentar prueba rama тест тесты "
        "коммит ветка 測試 测试 提交 分支 註解 注释 文档 テスト コミット 테스트 커밋"
    )
)
NEXT_STEPS = frozenset(
    terms_of(
        "commit push pr pull request branch merge rebase conflict main master latest onto against "
        "open create new fix update continue start proceed next review check look changes "
        "parent comment feedback address respond reply"
    )
)


def may_be_a_rule(sentence: str) -> bool:
    """Not if it is just the usual next step, such as "commit and push", or is about one task."""
    terms = set(terms_of(sentence))
    if len(terms) < 2 or sentence.startswith("/") or PASTED.search(sentence):
        return False
    return _is_cued(sentence) or not (terms <= NEXT_STEPS or POINTING.search(sentence))


def is_about_practice(sentence: str) -> bool:
    return _is_cued(sentence) or not PRACTICES.isdisjoint(terms_of(sentence))


def _is_cued(sentence: str) -> bool:
    return any(cue.search(sentence) for cue in (STANDING, FORBIDDING, MANNER))


def is_question(sentence: str) -> bool:
    """A request such as "can you run the tests?" is not one."""
    asks = re.search(r"(?i)\b(?:can|could|would|will|should|did) (?:you|we)\b", sentence)
    return sentence.endswith(("?", "？", "؟")) and not asks
