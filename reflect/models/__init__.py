"""Model providers. `gateway` is the only way to reach one."""

from reflect.models.failures import ContextError

__all__ = ["ContextError"]
