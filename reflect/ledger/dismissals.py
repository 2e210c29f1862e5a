"""The audit's findings that the person said were fine. An id is a hash, so no note's text is kept here."""

from reflect.ledger.database import Ledger


def ids(ledger: Ledger) -> set[str]:
    return {row["id"] for row in ledger.execute("SELECT id FROM dismissed_findings")}


def add(ledger: Ledger, finding_id: str) -> None:
    """Leave a finding out of later audits, until one of its notes says something else."""
    ledger.execute("INSERT OR IGNORE INTO dismissed_findings VALUES (?)", finding_id)


def remove(ledger: Ledger, finding_id: str) -> None:
    ledger.execute("DELETE FROM dismissed_findings WHERE id = ?", finding_id)
