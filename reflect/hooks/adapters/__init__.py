"""One adapter for each agent that has hooks: a module named after its row in `reflect.agents`."""

from reflect.hooks.adapters.base import Adapter


def adapter_for(agent: str) -> Adapter:
    """Only the adapter that is asked for is imported, since the hook runs at every prompt."""
    module = __import__(f"{__name__}.{agent.replace('-', '_')}", fromlist=["ADAPTER"])
    adapter: Adapter = module.ADAPTER
    return adapter
