"""Steps in plain English prose, found by the words with which people narrate their reasoning."""

import re
from itertools import groupby

from reflect.sentences import split_sentences
from reflect.traces.trace import Step, StepType

_WE = r"(?:I|we)(?:'ve|'d| have| had)?(?: (?:then|also|first|now|finally|just|next|quickly))?"
_WILL = r"(?:(?:I|we)(?:'ll| will|'m going to|'re going to| am going to)|let's|let me)"
_OPENS = r"^(?:(?:and|but|so|then|first|next|now|finally|after that),? )?"
_DID = (
    "ran|re-?ran|tried|checked|opened|searched|looked|added|changed|edited|fixed|removed|replaced|tested|read"
    "|wrote|installed|restarted|inspected|measured|profiled|compared|updated|applied|reverted|grepped|set"
    "|computed|calculated|multiplied|divided|subtracted|examined|created|moved|raised|increased|switched|used"
    "|cleared|deleted|killed|stopped|rebuilt|upgraded|downgraded|pinned|renamed|patched|enabled|disabled"
    "|printed|reproduced|bisected|rewrote|verified|reviewed"
)
# The first that matches decides.
_CUES: dict[StepType, str] = {
    "reflection": rf"""in (?:hindsight|retrospect)|looking back|on reflection|next time|my mistake
        |lesson (?:is|here|learn\w+)|(?:I|we) should have|(?:I|we) (?:was|were) wrong
        |{_WE} (?:learned|learnt|overlooked|forgot)|^(?:oh no|oops|wait[,.!])""",
    "conclusion": r"""therefore|^(?:thus|hence|consequently|as a result)|in (?:conclusion|summary)
        |to (?:sum up|conclude)|(?:I|we) (?:can )?concluded?|^so,? (?:the|it|this|that|there)
        |the (?:final )?(?:answer|solution|fix|root cause) (?:is|was)
        |(?:that|this|which) (?:(?:fixe|solve|resolve)[ds]|explains|did the trick)
        |^(?:it|that|this|everything) (?:now works|works now)|^now (?:it|everything) works""",
    "decision": rf"""{_WE} (?:decided?|chose|choose|opted|settled on|went with)
        |{_WILL} (?:go with|switch|keep|choose|stick)|(?:I'll|I will|we'll|we will) use
        |the (?:best|better|simplest|safest|right) (?:option|approach|way|choice) (?:is|was|would be)""",
    "observation": rf"""{_WE} (?:can |could )?(?:noticed?|found|saw|see|observed?|discovered|got)
        |turn(?:s|ed) out|^(?:it|this|that|they) (?:show|print|return|report|reveal|fail|pass)(?:s|ed)?
        |(?:that|this|which) gives
        |the (?:\w+ )?(?:output|logs?|results?|error|trace(?:back)?|tests?|profiler?|plan) (?:now |still )?
        (?:show|print|return|report|reveal|fail|pass|say|said|indicate)(?:s|e?d)?""",
    "action": rf"{_WE} (?:{_DID})|{_OPENS}(?:I|we) (?:run|try|check|open|add|test|compute|multiply|divide)",
    "thought": rf"""(?:I|we) (?:think|thought|suspect(?:ed)?|wonder(?:ed)?|guess(?:ed)?|assumed?|believed?
        |considered|reali[sz]ed?|need(?:ed)? to|should|could|must)|{_WILL}|hypothesis|probably|because
        |^(?:maybe|perhaps|hmm|suppose|what if|since|first,)|(?:might|could|must|may) be
        |(?:this|that|which) (?:suggests|means|implies)|it (?:seems|looks like|appears)""",
}
_PATTERNS = {
    kind: re.compile(r"\b(?:" + re.sub(r"\n +", "", cue) + r")(?!\w)", re.IGNORECASE)
    for kind, cue in _CUES.items()
}
_BEFORE_CONSEQUENCE = re.compile(r"(?<=[,;] )(?=so (?:I|we|the)\b|(?:and )?therefore\b)")
_LEAST_SHARE = 0.25  # of sentences with a cue; a manual or an essay has a few by chance


def cue_of(sentence: str) -> StepType | None:
    plain = sentence.replace("’", "'").replace("\n", " ").lstrip("-*0123456789.) ")
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(plain)), None)


def clauses(text: str) -> list[str]:
    """The sentences, each cut once more where it turns to a consequence."""
    sentences = split_sentences(text, wrapped=True)
    return [part.strip() for sentence in sentences for part in _BEFORE_CONSEQUENCE.split(sentence)]


def read_prose(text: str) -> list[Step]:
    """No steps unless the text gets somewhere: it takes cues of two types, and enough of them."""
    cued = [(cue_of(sentence), sentence) for sentence in clauses(text)]
    cues = [cue for cue, _ in cued if cue]
    if len(set(cues)) < 2 or len(cues) < _LEAST_SHARE * len(cued):
        return []
    typed: list[tuple[int, StepType, str]] = []
    for cue, sentence in cued:
        number, before = typed[-1][:2] if typed else (0, None)
        if cue:
            typed.append((number + 1, cue, sentence))
        elif before == "action":  # what follows a deed is what came of it
            typed.append((number + 1, "observation", sentence))
        else:
            typed.append((number, before or "thought", sentence))
    return [
        Step(kind, " ".join(sentence for _, _, sentence in run))
        for (_, kind), run in groupby(typed, key=lambda item: item[:2])
    ]
