"""Whether a trace's own words say that it worked."""

import re

from reflect.traces.trace import FAILED, PERSON, Outcome, Step

_VERDICT = re.compile(
    r"""\b(?:
      (?P<failure>g[ai]ve\ up|giving\ up|(?:unable|failed|not\ able)\ to|no\ luck|ran\ out\ of
        |(?:could|can)(?:n't|'t|\ ?not)\ (?:\w+\ )?
            (?:fix|solve|resolve|find|get|figure|finish|complete|make|reproduce|determine)
        |still\ (?:fail|broken|crash|error|not\b|do(?:es)?n)\w*|unresolved|unsolved|unsuccessful
        |(?:did|does|do)(?:n't|\ not)\ (?:work|help|pass|fix|succeed)
        |(?:not|(?:is|was|has)n't|never)\ (?:been\ |yet\ )?(?:fixed|solved|resolved|working|passing)
        |(?:task|attempt|fix|approach|I|we)\ (?:has\ )?failed|^fail(?:ed|ure))
    | (?P<success>fixed|fixes|(?:re)?solve[ds]|succeeded|success(?:ful(?:ly)?)?|pass(?:es|ed|ing)?
        |works|worked|now\ work\w*|is\ working|green)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ERROR = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )(?<!without )\b(?:fail(?:s|ed|ing|ures?)?|\w{0,30}errors?|traceback|timed out"
    r"|not found|denied|refused)\b(?![:=] ?0)"
)
_FAILED_EXIT = re.compile(r"(?i)exit|error|fail|limit|exceed|time.?out|abort|forfeit|interrupt|cancel")
_GOOD_EXIT = re.compile(r"(?i)submitted|success|complete|resolved|done")


def claimed(text: str) -> Outcome:
    """The last claim counts, as in "it failed to start, and is now fixed"."""
    claims = [found.lastgroup for found in _VERDICT.finditer(text.replace("’", "'"))]
    return "unknown" if not claims else "success" if claims[-1] == "success" else "failure"


def shows_failure(observation: str) -> bool:
    """Long output, such as source code, mentions errors in passing. There only the tool's flag counts."""
    if observation.startswith(PERSON):
        return False
    return observation.startswith(FAILED) or (len(observation) < 200 and bool(_ERROR.search(observation)))


def setbacks_in(steps: list[Step]) -> int:
    return sum(step.type == "observation" and shows_failure(step.content) for step in steps)


def reported(exit_status: str) -> Outcome:
    """From an unattended run's own word for how it ended, such as `submitted (exit_cost)`."""
    if _FAILED_EXIT.search(exit_status):
        return "failure"
    return "success" if _GOOD_EXIT.search(exit_status) else "unknown"


def outcome_of(steps: list[Step]) -> Outcome:
    for step in reversed(steps):
        if step.type == "conclusion":
            return claimed(step.content)
        if step.type == "observation":
            return "failure" if shows_failure(step.content) else "unknown"
        if step.type in ("thought", "decision") and claimed(step.content) == "failure":
            return "failure"
    return "unknown"
