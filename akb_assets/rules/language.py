"""Tells a sentence that lays something down from one that narrates, and what it lays down."""

import re

from akb_assets.rules.quantities import is_measure, quantities_in
from akb_assets.rules.records import Polarity
from akb_assets.rules.words import FUNCTION_WORDS

_VERBS = """accept acknowledge add allow announce answer apply approve archive ask assign attach
avoid begin block book bring build bump call cancel change charge check choose clean clear click
close collect commit communicate compare complete configure confirm connect contact continue copy
create decide declare decline define delegate delete deny deploy describe determine disable discuss
document drain email enable encrypt ensure enter escalate explain export file fill find finish fix
flag follow forward gather get give go grant guide hand hold identify include inform install
investigate invite involve issue join keep label leave let limit list listen lock log look make mark
merge monitor move mute notify obtain offer open page pass pause pay perform pick pin post prefer
prepare press provide publish pull push put raise read reboot rebuild record redact refer refrain
refresh refund refuse reject release remove rename renew repeat replace reply report request require
reset resolve respond restart restore retry return revert review revoke roll rotate route run save
scale schedule select send set share sign speak specify start state stay stop store submit switch
tag take tell test track transfer treat trigger try turn update upgrade upload use validate verify
wait warn watch write""".split()
_AUXILIARY = r"(?:is|are|was|were|has|have|can(?:not)?|may|must|should|will|shall)"
_UNLISTED_VERB = (
    rf"(?!(?:{'|'.join(sorted(FUNCTION_WORDS))}|today|overall|often|note|thank|like|among)\b)"
    r"[a-z]{3,}(?<!ing)(?<!ed)(?<!ly)(?<!s)(?= (?:the|your|any|each) )"
)
_IMPERATIVE = re.compile(
    r"(?:(?:please|first|then|next|finally|also|immediately|instead|otherwise|only),? )*"
    rf"(?:always \w+|be [a-z]+|(?<=only )[a-z]+(?= if| when)"
    rf"|(?:{'|'.join(_VERBS)}|{_UNLISTED_VERB})\b(?![-:/,])(?! (?:of|takes|fails|passes)\b)"
    rf"(?!(?: (?!the |an? |that |if |wh|you|it |they |there |sure |to )[\w`-]+){{0,3}} {_AUXILIARY}\b)"
    r"(?= \S))",
    re.I,
)
_OPENER = (
    r"if|when(?:ever)?|unless|once|before|after|while|during|until|for|in|on|at|as|to|where"
    r"|with|without|however|otherwise|even if|provided|upon"
)
_OPENING = re.compile(rf"(?:{_OPENER})\b(?:\([^()]*\)|[^,:()]|,(?=\d))*[,:] (?:then )?", re.I)
_SUBORDINATE = re.compile(
    r"\([^()]*\)|`[^`]*`|\"[^\"]*\"|\u201c[^\u201d]*\u201d"
    r"|(?:(?<=\w)(?<!note)(?<!remember)(?<!aware) (?:that|who|which)"
    r"(?: (?:you|we|they|it|also|still|will|would))?"
    r"|(?<=\w) (?:what|how|why|whether) (?:the )?(?!to )\w+(?: will)?)"
    r" (?:can(?:not|'t)?|may(?: need to)?|must|should|needs? to|requires?"
    r"|(?:do|does|is|are)(?: not|n't))(?!\w)",
    re.I,
)
_CONDITION = re.compile(r"\b(?:if|unless|when(?:ever)?|provided that|as long as|except)\b", re.I)
_ABLE = r"(?:refund|reimburs|return|transferr?|claim)able"
_PERMITTED = rf"allowed|permitted|eligible|entitled|authori[sz]ed|{_ABLE}|acceptable|accepted"
_CUES: dict[str, str] = {
    "waives": r"(?:need not|(?:do|does)(?: not|n't) (?:necessarily )?(?:need|have to|require)|no need to"
    r"|(?:no longer|never|not) (?:needs?|ha(?:s|ve)) to|no longer (?:needs?|requires?)"
    r"|(?:is|are)(?: not|n't| no longer| never) (?:required|needed|necessary|mandatory)"
    r"|(?:is|are) (?:exempt|optional)|^(?:no one|nobody) (?:needs|has|is required) to"
    r"|no [\w -]{1,30} (?:is|are) (?:required|needed))",
    "forbids": r"(?:(?:must|shall|should|may|can) (?:also )?(?:not|never|no longer)(?! only)|cannot|can't"
    r"|mustn't|shouldn't|(?:^|(?<=please )|(?<=[;:-] ))(?:do not|don't|never|avoid|refrain from)"
    r"|(?:is|are) (?:(?:required|expected|asked) )?(?:not|never) (?:supposed )?to"
    r"|(?:under|in) no (?:circumstances?|case|event)|at no (?:time|point)|on no account"
    rf"|prohibited|forbidden|banned|disallowed|ineligible|non-?{_ABLE}"
    rf"|(?:(?:is|are) ?)?(?:not|never|no longer|n't) (?:be )?(?:{_PERMITTED}|possible)"
    r"|we (?:never|(?:do not|don't) (?:allow|accept|offer|refund|give|issue|permit|deploy|store))"
    r"|^no (?:[\w-]+ ){1,4}(?:may|can|shall|should|must|(?:is|are) (?:allowed|permitted))"
    r"|^(?:neither|nobody|none|nothing|no-one)(?= (?:[\w'-]+ ){0,8}"
    rf"(?:may|can|shall|should|must|(?:is|are) (?:{_PERMITTED}))\b)"
    r"|^no [\w-]+s (?=on|after|without|during|before|for|over))",
    "denies": r"(?:will not|won't|will never|(?:is|are)(?: not| never|n't))(?: be)? (?:\w+ed|given|paid)",
    "requires": r"(?:must|shall|should|ha(?:s|ve) to|needs? to|ought to|requires?"
    r"|(?<!\ba )(?<!\bthe )(?<!\bof )(?<!\bfrom )mandatory"
    r"|(?:is|are) (?:\w+ )?(?:required|needed|expected to|responsible for)"
    r"|needs? (?=(?:[\w'-]+ ){0,4}(?:approvals?|sign-off|reviews?)))",
    "allows": rf"(?:(?:is|are) (?:\w+ )?(?:{_PERMITTED}|free to|empowered to))",
    "can": r"(?:can|(?-i:may))",
}
_CUE = re.compile("|".join(rf"(?P<{name}>(?<![\w-]){cue}\b)" for name, cue in _CUES.items()), re.I)
_ADVERB = r" (?:also |often |sometimes |even |still |now |all |then |really |quickly |easily )?"
_EXPECTATION = re.compile(rf"{_ADVERB}(?:have been|see|seem|feel|sound|look like|wonder)\b", re.I)
_SURMISE = re.compile(
    rf"{_ADVERB}(?:be (?:an?|the|very|more|\w+(?:ful|ing|ive|ant|ent|ult)|found|seen|explained"
    r"|caused|ruled|due|hard|easy|available|sure|possible|overstated|lots|many)"
    r"|help(?!\W*$| and)|lead|cause|result|happen|occur|vary"
    r"|find|know|think|become|want|need|look|imagine|read more|tell you|appear|affect|contribute|play|avoid"
    r"|represent|explain|improve|prevent|mean|as well|surprise|hinder|get \w+ing)\b",
    re.I,
)
_ACTOR = re.compile(
    r"\b(?:user|customer|agent|employee|staff|member|manager|lead|engineer|admin\w*|owner|support"
    r"|contractor|anyone|team|guest|reviewer|approver|operator)s?\b",
    re.I,
)
_TERMS_OF_SERVICE = re.compile(
    r"\b(?:expir|retain|retention|kept|limit|capped|cap\b|costs?\b|fees?\b|price"
    r"|(?<!\d )(?:max|min)(?:imum)?(?![a-z])"
    r"|charged|free\b|valid\b|time ?out|times out|deadline|window|allowance|quota|refund|rotated"
    r"|deleted|sla\b|budget|threshold|approv|respond\b|due\b|escalat|reimburs|notice|accrue|rate\b)",
    re.I,
)
_BINDING = re.compile(
    r"^(?:do not|don't|never|always)\b|\b(?:you|must|shall|prohibited|forbidden"
    r"|not (?:allowed|permitted))\b"
    r"|refund|approval|\bexpire|\bfees?\b",
    re.I,
)
_SERVICE_LEVEL = re.compile(r"\brespon[sd]", re.I)
_PRICE = re.compile(r"\b(?:is|are) (?:[$\u20ac\u00a3]\d|[\d.,]+ (?:dollars|euros))")
_PAST = re.compile(
    r"\b(?:was|were|had|did|didn't|took|went|got|came|ago|yesterday|showed|found)\b", re.I
)
_NO_RULE = re.compile(
    r"\?\W*$|\.\.\.$|^\W*(?:see|read more|learn more|click here|back to|go to top|e\.g|example"
    r"|for (?:example|instance|more)|copyright|let's|let us|check out|take a look|imagine"
    r"|read (?:about|up on)|here (?:is|are)|for (?:further )?information (?:on|about)"
    r"|for [^.;:]*, see|this (?:page|guide|section|document) (?:describes|explains|details|covers)"
    r"|(?:do not|don't) (?:worry|panic))\b|^[\"\u201c].*[\"\u201d]\W*$|^[^`]*(?:[{}]|==|\);)"
    r"|\b(?:I|I'm|I've|I'll|my)\b(?![^\"]*\"(?!\w))",
    re.I,
)
_HEDGE = re.compile(r"\b(?:probably|hopefully|maybe|perhaps|might|sometimes|means that)\b", re.I)
_MUSING = re.compile(
    r"\b(?:would(?! like)|could|there (?:can|may)|we(?:'ve| have)? (?:think|found)|you don't want)\b",
    re.I,
)
"""Before the modal verb, these make a sentence a supposition or an anecdote."""
_REASON = re.compile(
    r",? (?:because|since(?= (?:the|it|they|we|this|\w+s) )|so that|in order to|to (?:prevent|avoid)"
    r"|for \w+ reasons)\b(?:(?!\b(?:if|unless|except|but)\b)[^;])*$|, as (?:this|it|they) [^;]*$",
    re.I,
)
_ONLY = re.compile(
    r"(?<!not )(?<!-)\bonly\b|\bbut (?:nothing else|not (?:after|if|for|when|on)\b)", re.I
)


def polarity(sentence: str) -> Polarity:
    """That of the main clause: "If it cannot be done, you must say so" requires."""
    clause = main_clause(sentence)
    cue = _CUE.search(clause)
    if _is_imperative(clause) and not (cue and clause[: cue.start()].lower() in ("", "please ")):
        return "requires"
    kinds: dict[str, Polarity] = {
        "waives": "allows",
        "can": "allows",
        "allows": "allows",
        "denies": "forbids",
        "forbids": "forbids",
        "requires": "requires",
    }
    return kinds[cue.lastgroup] if cue and cue.lastgroup else "states"


def is_rule(sentence: str, is_policy: bool = False, takes_orders: bool = True) -> bool:
    """In a policy "can" grants; elsewhere it mostly describes, and needs a limit or an actor."""
    sentence = sentence.replace("\u2019", "'")
    if _NO_RULE.search(sentence) or len(sentence.split()) < 3:
        return False
    clause = main_clause(sentence)
    if _is_imperative(clause):
        return takes_orders or clause.lower().startswith("always")
    cue = _CUE.search(clause)
    if _HEDGE.search(clause) or _MUSING.search(clause, 0, cue.end() if cue else len(clause)):
        return False
    if cue and not _EXPECTATION.match(clause, cue.end()):
        if cue.lastgroup not in ("can", "denies") and not cue[0].lower().startswith(("can", "may")):
            return True
        if _SURMISE.match(clause, cue.end()):
            return states_a_limit(sentence, is_policy)
        is_limited = any(each.comparator != "=" for each in quantities_in(sentence))
        is_about_people = _ACTOR.search(clause, 0, cue.start()) or _TERMS_OF_SERVICE.search(clause)
        is_barred = re.search(
            r"(?i)\b(?:you (?:can(?:not|'t)|may not)|(?:can(?:not|'t)|may not) be)\b", clause
        )
        if is_policy or is_limited or is_about_people or is_barred or is_exclusive(clause):
            return True
    return states_a_limit(sentence, is_policy)


def states_a_limit(sentence: str, is_policy: bool = False) -> bool:
    found = [each for each in quantities_in(sentence) if each.unit]
    if not found or _PAST.search(main_clause(sentence)):
        return False
    if is_policy:
        return bool(
            any(q.comparator != "=" or is_measure(q) for q in found) or names_a_limit(sentence)
        )
    is_statistic = all(each.unit == "percent" for each in found)
    is_firm = any(each.comparator != "=" or is_measure(each) for each in found)
    return is_firm and not is_statistic and names_a_limit(sentence)


def is_unmistakable(sentence: str) -> bool:
    """A rule even in a text that is mostly about something else."""
    clause = main_clause(sentence)
    return bool(_BINDING.search(clause) or (_ACTOR.search(clause) and has_cue(clause)))


def names_a_limit(text: str) -> bool:
    return any(each.search(text) for each in (_TERMS_OF_SERVICE, _SERVICE_LEVEL, _PRICE))


def is_order(sentence: str) -> bool:
    return _is_imperative(main_clause(sentence))


def is_exclusive(sentence: str) -> bool:
    return bool(_ONLY.search(sentence))


def has_condition(sentence: str) -> bool:
    return bool(_CONDITION.search(sentence))


def has_cue(text: str) -> bool:
    return bool(_CUE.search(text))


def without_cues(text: str) -> str:
    """A verb that a cue holds, as in "is not refunded", stays."""
    kept = re.compile(
        rf"\b(?:refund|{_ABLE}|(?!allowed|permitted|required|needed|prohibited)\w+ed\b)", re.I
    )
    return _CUE.sub(lambda cue: f" {' '.join(kept.findall(cue[0]))} ", text.replace("\u2019", "'"))


def reason_in(sentence: str) -> tuple[str, str]:
    """The sentence without the reason that ends it, and that reason in its own words."""
    match = _REASON.search(sentence)
    if (
        not match
        or len(sentence[: match.start()].split()) < 3
        or not is_rule(sentence[: match.start()], True)
    ):
        return sentence, ""
    return sentence[: match.start()], match[0].strip(", .")


def main_clause(sentence: str) -> str:
    clause = sentence.replace("\u2019", "'")
    while (opening := _OPENING.match(clause)) and opening.end() < len(clause):
        clause = clause[opening.end() :]
    clause = " ".join(_SUBORDINATE.sub(" _", clause).split())
    condition = _CONDITION.search(clause, 1)
    head = clause[: condition.start()] if condition else clause
    return head if _CUE.search(head) or _is_imperative(head) or "," not in clause else clause


def _is_imperative(clause: str) -> bool:
    return bool(_IMPERATIVE.match(clause))
