"""Every expected failure. Each carries its cause and its remedy, and its message is the two together."""


class ReflectError(Exception):
    """The base of every error that reflect raises on purpose."""

    def __init__(self, *args: object, remedy: str = "") -> None:
        super().__init__(*args)
        self.cause = super().__str__()
        self.remedy = remedy
        if remedy:
            self.args = (f"{self.cause} {remedy}",)


class SettingError(ReflectError):
    """A setting or argument is unknown, of the wrong type or out of range."""


class KilnError(ReflectError):
    """No kiln was found, or it cannot be used."""


class WriteError(ReflectError):
    """A file or the ledger could not be written."""


class InputError(ReflectError):
    """A file cannot be read, or is not what was expected."""


class LimitError(InputError):
    """An input is past one of the stated limits."""


class TranscriptError(InputError):
    """A file is not a transcript in any known format."""


class NotFoundError(ReflectError):
    """No single proposal or note goes by the given name."""


class TargetError(ReflectError):
    """A note may not be written at the given path."""


class ConflictError(ReflectError):
    """Going on would overwrite somebody's edit."""


class BusyError(ReflectError):
    """Another process held a lock for longer than we could wait."""


class LedgerError(ReflectError):
    """The ledger is damaged or was written by a newer release."""


class EmbedderError(ReflectError):
    """The embedding model cannot be loaded or reached."""


class StoreError(ReflectError):
    """The index or its vector store cannot be opened or reached."""


class HookError(ReflectError):
    """A hook cannot be installed or removed."""


class ModelError(ReflectError):
    """A model call failed. It never means that there was nothing to save."""


class ModelOutputError(ModelError):
    """A model's reply cannot be parsed."""


class PausedError(ModelError):
    """No call can be made for now: a daily cap, a usage limit or an expired login."""


class DailyCapError(PausedError):
    """Today's calls or spending reached the user's own cap."""
