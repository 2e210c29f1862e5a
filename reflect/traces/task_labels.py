"""A task's goal, type, domain and complexity, from the words of its trace."""

import re
from collections.abc import Mapping

from reflect.text import clip
from reflect.traces.narrated_steps import clauses
from reflect.traces.success import outcome_of, setbacks_in
from reflect.traces.trace import Context, Step

_TASK_TYPES = {
    "debugging": r"bugs?|debug\w*|fix\w*|\w*errors?|fail\w*|crash\w*|broken|traceback|exception"
    r"|reproduc\w+|flaky",
    "optimization": r"optimi[sz]\w+|slow\w*|faster|speed|latency|performance|profil\w+",
    "refactoring": r"refactor\w*|renam\w+|clean ?up|simplif\w+|restructur\w+|deduplicat\w+",
    "testing": r"(?:write|add|adding|writing) (?:\w+ ){0,2}tests?|coverage|test cases?",
    "review": r"review\w*|audit\w*|pull request",
    "configuration": r"configur\w+|install\w*|set ?up|deploy\w*|upgrad\w+|migrat\w+",
    "implementation": r"implement\w*|add|build|create|feature|write an? (?:function|script|class|program)",
    "writing": r"draft|essay|readme|document\w*|summar\w+|translat\w+|rewrite",
    "planning": r"plan|design\w*|architect\w+|choose|trade-?offs?|schedule",
    "calculation": r"calculat\w+|comput(?:e|ing)|solve|how (?:many|much)|prove|equation|multiply",
    "research": r"explain|research|investigat\w+|find out|compare|analy[sz]\w+|search|what is|who|which",
}
_DOMAINS = {
    "database": r"sql\w*|postgres\w*|mysql|database|quer(?:y|ies)|schema|redis|mongo\w*|index scan|seq scan",
    "devops": r"docker\w*|kubernetes|kubectl|terraform|nginx|systemd|ci|deploy\w*|helm|aws|ansible|cron",
    "web": r"html|css|react|vue|browser|frontend|endpoints?|cors|django|flask|tsx|jsx",
    "data": r"pandas|dataframe|csv|dataset|numpy|pytorch|training|notebook|regression",
    "security": r"vulnerab\w+|xss|csrf|encrypt\w*|oauth|tls|certificates?|cve",
    "math": r"equations?|integral|theorem|probability|primes?|algebra|derivative|multipl(?:y|ied)|sum",
    "programming": r"python\d?|py|pytest|rust|cargo|java\w*|typescript|npm|functions?|code|compil\w+|git"
    r"|tests?|modules?|import|class|script|\w+error|bug|variable|src",
}
_GOAL_CHARS = 200
_SAMPLE_CHARS = 20_000
# Harnesses wrap the task in a template, and label the part that differs.
_TASK_LABEL = re.compile(
    r"(?im)^(?:issue|task|goal|problem statement):\s*|<(?:pr_description|issue|task)>\s*"
)


def context_of(task: str, steps: list[Step]) -> Context:
    """With no `task`, the goal is the sentence that the reasoning opens with."""
    goal = _goal(task) or _goal(next(iter(clauses(steps[0].content)), ""))
    said = " ".join(step.content for step in steps if step.type != "observation")[:_SAMPLE_CHARS]
    return Context(
        goal=goal,
        task_type=_likeliest(_TASK_TYPES, goal, said),
        domain=_likeliest(_DOMAINS, goal, said),
        complexity=_complexity(steps),
        outcome=outcome_of(steps),
    )


def _goal(task: str) -> str:
    label = _TASK_LABEL.search(task)
    lines = (line.strip("#> \t") for line in task[label.end() if label else 0 :].splitlines())
    return clip(
        next((line for line in lines if re.search(r"\w", line) and line[0] not in "<`"), ""), _GOAL_CHARS
    )


def _likeliest(vocabularies: Mapping[str, str], goal: str, said: str) -> str:
    def weight(name: str) -> float:
        pattern = re.compile(rf"\b(?:{vocabularies[name]})\b", re.IGNORECASE)
        in_goal, in_steps = ({word.lower() for word in pattern.findall(text)} for text in (goal, said))
        # However many words the steps have, one in the goal counts for more.
        return len(in_goal) + len(in_steps) / (len(in_steps) + 1)

    best = max(vocabularies, key=weight)
    return best if weight(best) else "general"


def _complexity(steps: list[Step]) -> str:
    setbacks = setbacks_in(steps)
    effort = len(steps) + 2 * setbacks
    return "low" if effort <= 8 else "medium" if effort <= 40 else "high"
