"""Turn the corrections you give your coding agent into notes that you approve and it recalls."""

__version__ = "0.2.0"

# The hook imports this package at every prompt, so the API loads on first use, and `typing` not at all.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflect._public import *  # noqa: F403
else:

    def __getattr__(name):
        import os

        # `from reflect import files` asks here first, and has to fall through to the module.
        is_module = not {name, f"{name}.py"}.isdisjoint(os.listdir(os.path.dirname(__file__)))
        if not is_module and (name == "__all__" or not name.startswith("_")):
            import reflect._public as _public

            if name in ("__all__", *_public.__all__):
                return getattr(_public, name)
        raise AttributeError(f"module 'reflect' has no attribute {name!r}")
