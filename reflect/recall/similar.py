"""Whether two statements repeat, restate or reverse each other."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reflect.index.embed import Vectors

_TURNS = {"not", "no", "never", "t", "instead", "stop", "avoid", "longer", "anymore"}


def is_repeat(a: str, b: str) -> bool:
    return _words(a) == _words(b)


def may_reverse(a: str, b: str) -> bool:
    return not is_repeat(a, b) and bool(_TURNS & {*_words(a), *_words(b)})


def alike(text: str, vector: "Vectors | None", others: Sequence[str], vectors: "Vectors | None") -> list[int]:
    if vector is None or vectors is None or not others:
        return [index for index, other in enumerate(others) if is_repeat(text, other)]
    cosines = (vectors @ vector).tolist()
    return sorted(
        (index for index, cosine in enumerate(cosines) if cosine > 0.6), key=lambda index: -cosines[index]
    )


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
