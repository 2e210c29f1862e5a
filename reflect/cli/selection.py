"""The filters that the `proposals` commands share."""

from typing import Annotated

import typer

from reflect.cli.options import project_from, seconds_in
from reflect.staging.pending import Selection

SessionFilter = Annotated[str | None, typer.Option("--session", metavar="ID", help="Only from this session.")]
ProjectFilter = Annotated[
    str | None, typer.Option("--project", metavar="NAME", help="Only of this project; . is this one.")
]
OlderThan = Annotated[str | None, typer.Option("--older-than", metavar="AGE", help="Such as 12h, 7d or 2w.")]
NewerThan = Annotated[str | None, typer.Option("--newer-than", metavar="AGE", help="Such as 12h, 7d or 2w.")]
MinConfidence = Annotated[float | None, typer.Option("--min-confidence", min=0, max=1, help="At least this.")]
MaxConfidence = Annotated[float | None, typer.Option("--max-confidence", min=0, max=1, help="At most this.")]


def selection(
    session: str | None,
    project: str | None,
    older_than: str | None,
    newer_than: str | None,
    min_confidence: float | None,
    max_confidence: float | None,
) -> Selection:
    if "" in (session, project):  # an unset shell variable must not select everything
        raise typer.BadParameter("--session and --project need a value.")
    ages = seconds_in(older_than), seconds_in(newer_than)
    return Selection(session, project_from(project), *ages, min_confidence, max_confidence)
