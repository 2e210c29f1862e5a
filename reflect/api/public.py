"""What `import reflect` offers. docs/python-api.md describes it."""

from reflect.api.critique import critique, critiqued, propose_learning
from reflect.api.export import export
from reflect.api.index import recall as recall_notes
from reflect.api.index import search
from reflect.api.index import sync as sync_index
from reflect.api.notes import (
    NoteReport,
    delete_note,
    edit_note,
    list_notes,
    mark_applied,
    pin_note,
    restore_note,
    show_note,
)
from reflect.api.proposals import accept, list_proposals, reject
from reflect.api.retry import Retried, retry
from reflect.api.review import Outcome, review_transcripts
from reflect.api.staging import propose
from reflect.api.status import status as kiln_status
from reflect.api.traces import evaluate_trace, extract_trace, propose_trace, read_trace
from reflect.api.trial import Trial, trial
from reflect.errors import ModelError, ModelOutputError, ReflectError, SettingError, WriteError
from reflect.index.corpus import Filter
from reflect.kiln.create import init_kiln
from reflect.kiln.decide import undo
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.proposal import Proposal
from reflect.learn.critic import Critique
from reflect.learn.evaluate import Evaluation
from reflect.learn.rubric import Verdict
from reflect.learn.tasks import Task
from reflect.learn.trace import Trace
from reflect.learn.workspace import no_kiln
from reflect.recall.hit import Hit

__all__ = [
    "Critique",
    "Evaluation",
    "Filter",
    "Hit",
    "Kiln",
    "ModelError",
    "ModelOutputError",
    "NoteReport",
    "Outcome",
    "Proposal",
    "ReflectError",
    "Retried",
    "SettingError",
    "Task",
    "Trace",
    "Trial",
    "Verdict",
    "WriteError",
    "accept",
    "critique",
    "critiqued",
    "delete_note",
    "edit_note",
    "evaluate_trace",
    "export",
    "extract_trace",
    "init_kiln",
    "kiln_status",
    "list_notes",
    "list_proposals",
    "mark_applied",
    "no_kiln",
    "open_kiln",
    "pin_note",
    "propose",
    "propose_learning",
    "propose_trace",
    "read_trace",
    "recall_notes",
    "reject",
    "restore_note",
    "retry",
    "review_transcripts",
    "search",
    "show_note",
    "sync_index",
    "trial",
    "undo",
]
