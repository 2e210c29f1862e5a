"""What `import reflect` offers. docs/python-api.md describes it."""

from reflect.errors import ModelError, ModelOutputError, ReflectError, SettingError, WriteError
from reflect.guards.guard import Guard
from reflect.guards.report import GuardReport, TriedGuard, list_guards, replay_guards
from reflect.index.corpus import Filter
from reflect.kiln.create import Initialised, init_kiln
from reflect.kiln.decide import Decided, undo
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.linking import NamedProject, link_projects, list_projects, unlink_projects
from reflect.kiln.proposal import Proposal
from reflect.learn.critique.critic import Critique
from reflect.learn.critique.rubric import Verdict
from reflect.learn.critique.run import critique, critiqued, propose_learning
from reflect.learn.retry.plans import Try
from reflect.learn.retry.run import Retried, retry
from reflect.learn.trial.run import Trial, trial
from reflect.learn.trial.tasks import Task
from reflect.ledger.reviews import Cause
from reflect.models.workspace import NoKiln, no_kiln
from reflect.notes.audit import Audit, Finding, audit_notes
from reflect.notes.importing.run import Imported, import_rules
from reflect.notes.manage import (
    NoteReport,
    delete_note,
    edit_note,
    list_notes,
    mark_applied,
    pin_note,
    restore_note,
    show_note,
)
from reflect.notes.tidy import guard_note, merge_notes, retire_note, scope_note
from reflect.retrieval.briefing import Briefing, brief
from reflect.retrieval.client import recall as recall_notes
from reflect.retrieval.client import search
from reflect.retrieval.client import sync as sync_index
from reflect.retrieval.export import Exported, export
from reflect.retrieval.hit import Hit
from reflect.retrieval.interface import Results, SyncReport
from reflect.review.run import Outcome, review_transcripts
from reflect.staging.gate import propose
from reflect.staging.hints import Hint, list_hints, promote
from reflect.staging.pending import accept, list_proposals, reject
from reflect.staging.regroup import split
from reflect.status import Status, kiln_status
from reflect.sweep.run import sweep_sessions
from reflect.traces.evaluate import Evaluation
from reflect.traces.propose import evaluate_trace, extract_trace, propose_trace, read_trace
from reflect.traces.trace import Trace
from reflect.transcripts.session import Session

__all__ = [
    "Audit",
    "Briefing",
    "Cause",
    "Critique",
    "Decided",
    "Evaluation",
    "Exported",
    "Filter",
    "Finding",
    "Guard",
    "GuardReport",
    "Hint",
    "Hit",
    "Imported",
    "Initialised",
    "Kiln",
    "ModelError",
    "ModelOutputError",
    "NamedProject",
    "NoKiln",
    "NoteReport",
    "Outcome",
    "Proposal",
    "ReflectError",
    "Results",
    "Retried",
    "Session",
    "SettingError",
    "Status",
    "SyncReport",
    "Task",
    "Trace",
    "Trial",
    "TriedGuard",
    "Try",
    "Verdict",
    "WriteError",
    "accept",
    "audit_notes",
    "brief",
    "critique",
    "critiqued",
    "delete_note",
    "edit_note",
    "evaluate_trace",
    "export",
    "extract_trace",
    "guard_note",
    "import_rules",
    "init_kiln",
    "kiln_status",
    "link_projects",
    "list_guards",
    "list_hints",
    "list_notes",
    "list_projects",
    "list_proposals",
    "mark_applied",
    "merge_notes",
    "no_kiln",
    "open_kiln",
    "pin_note",
    "promote",
    "propose",
    "propose_learning",
    "propose_trace",
    "read_trace",
    "recall_notes",
    "reject",
    "replay_guards",
    "restore_note",
    "retire_note",
    "retry",
    "review_transcripts",
    "scope_note",
    "search",
    "show_note",
    "split",
    "sweep_sessions",
    "sync_index",
    "trial",
    "undo",
    "unlink_projects",
]
