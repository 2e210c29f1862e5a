"""The user's record of what was reviewed, spent, decided and used. Migrated, never dropped."""

from reflect.ledger.database import Ledger

__all__ = ["Ledger"]
