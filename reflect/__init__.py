"""Turn the corrections you give your coding agent into notes that you approve and it recalls."""

__version__ = "0.1.0"
