"""The further kilns that a prompt draws on, such as the personal one beside a team's."""

from contextlib import suppress

from reflect.errors import ReflectError
from reflect.kiln.kiln import open_kiln
from reflect.retrieval import delivery
from reflect.retrieval.recall import Place, Recalled
from reflect.watcher.launch import start_background
from reflect.watcher.live_settings import LiveSettings


class OtherKilns:
    def __init__(self) -> None:
        self._settings: dict[str, LiveSettings] = {}

    def places(self, roots: list[str], folder: str) -> list[Place]:
        """A kiln that is unmounted, or whose settings are not valid, is passed over."""
        places = []
        for root in roots:
            with suppress(ReflectError):
                if root not in self._settings:
                    self._settings[root] = LiveSettings(open_kiln(root), changed=lambda _: None)
                self._settings[root].refresh()
                places.append(self._settings[root].place(folder))
        return places

    def applying(self, place: Place, prompt: str) -> list[Recalled]:
        """Each kiln's vectors belong to its own watcher. Until that has started, keywords answer."""
        if (found := delivery.from_its_watcher(place, prompt)) is not None:
            return found
        found = delivery.by_keywords(place, prompt)
        if place.kiln.settings.auto_watch:
            start_background(str(place.kiln.root))
        return found
