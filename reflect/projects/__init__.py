"""Which project a folder, a session or a note belongs to. docs/kilns.md gives the rules."""

from reflect.projects.identity import (
    depends_on,
    folders_of,
    front_matter,
    project_at,
    project_named,
    project_of,
)
from reflect.projects.marks import UNKNOWN, Project, goes_by, marks_of, normalise_remote
from reflect.projects.repository import (
    INSTRUCTION_FILES,
    git,
    instruction_files,
    repository_root,
    worktrees_of,
)
from reflect.projects.sessions import project_of_session

__all__ = [
    "INSTRUCTION_FILES",
    "UNKNOWN",
    "Project",
    "depends_on",
    "folders_of",
    "front_matter",
    "git",
    "goes_by",
    "instruction_files",
    "marks_of",
    "normalise_remote",
    "project_at",
    "project_named",
    "project_of",
    "project_of_session",
    "repository_root",
    "worktrees_of",
]
