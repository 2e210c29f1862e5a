import json
from itertools import count

import pytest

from reflect.kiln.kiln import open_kiln
from reflect.review.run import review_transcripts
from tests.support.builders import lesson, write
from tests.support.model_server import prompt_of


class Sessions:
    """Has the scripted model review sessions in which the person says one thing."""

    def __init__(self, kiln, server, folder):
        self.kiln, self.server, self.folder = kiln, server, folder
        self.gathering = {"pairs": []}  # the reply to a gathering call, or a function of its prompt
        self._drafts, self._numbers = {}, count(1)
        server.respond = self._respond

    @property
    def gathering_calls(self):
        return [prompt for prompt in self.server.prompts if "<statements>" in prompt]

    def write(self, words, confidence=0.3, *, title=None, turns=3, cwd=None, **fields):
        """With `confidence` None the model drafts nothing. The nth session is on the nth of March."""
        number = next(self._numbers)
        said = [f"Open ticket {number}.", words, "Thanks."][:turns]
        draft = lesson((title or words).rstrip("."), words, confidence=confidence, **fields)
        self._drafts[f"ticket {number}."] = [] if confidence is None else [draft]
        about = {"type": "user", "parentUuid": None, "sessionId": f"s{number}", "cwd": str(cwd or "")}
        about["timestamp"] = f"2025-03-{number:02}T10:00:00Z"
        records = [
            about | {"uuid": f"s{number}-{place}", "message": {"role": "user", "content": turn}}
            for place, turn in enumerate(said)
        ]
        return write(
            self.folder / f"s{number}.jsonl", "".join(json.dumps(record) + "\n" for record in records)
        )

    def say(self, *args, **options):
        [outcome] = self.review(self.write(*args, **options))
        return outcome

    def review(self, *paths, **options):
        return review_transcripts(self.kiln, *paths, **options)

    def configure(self, **settings):
        self.kiln = open_kiln(self.kiln.root, **self.server.settings() | settings)

    def _respond(self, body):
        prompt = prompt_of(body)
        if "<statements>" in prompt:
            return self.gathering(prompt) if callable(self.gathering) else self.gathering
        return {"proposals": next(drafts for mark, drafts in self._drafts.items() if mark in prompt)}


@pytest.fixture
def sessions(reviewed_by_model, server, tmp_path):
    return Sessions(reviewed_by_model, server, tmp_path / "inbox")
