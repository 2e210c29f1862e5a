"""A small reply schema, for tests of the gateway itself."""

from typing import Literal

from pydantic import BaseModel, Field


class Lesson(BaseModel):
    title: str
    type: Literal["rule", "fix"] = "rule"
    confidence: float = Field(0.5, ge=0, le=1)
    quotes: list[str] = []


class Lessons(BaseModel):
    lessons: list[Lesson] = []


ONE = {"lessons": [{"title": "Use pnpm"}]}


def titles(gateway, user="the session"):
    return [lesson.title for lesson in gateway.ask_json("Review.", user, Lessons, purpose="review").lessons]
