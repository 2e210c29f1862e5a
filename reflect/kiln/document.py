"""A markdown file with front matter. Changes are spliced in by line, so every other byte stays."""

import json
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from reflect import limits, text
from reflect.errors import InputError

_FRONT_MATTER = re.compile(
    r"(\s*?(---|\+\+\+)[ \t]*(?:\r\n|\r|\n))(.*?)(?<=[\r\n])(\2[ \t]*(?:\r\n|\r|\n|\Z))", re.S
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_YAML_KEY = re.compile(r"""["']?([^\s#"':\-\[{][^:"']*?)["']?[ \t]*:(?:\s|$)""")
_TOML_KEY = re.compile(r"""["']?([\w-]+)["']?[ \t]*=|(\[)""")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_PLAIN_WORD = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][a-z0-9_/-]*\Z")


@dataclass(frozen=True)
class Document:
    body: str = ""
    opening: str = ""
    header: str = ""
    closing: str = ""
    source: text.TextFile = field(default_factory=text.TextFile)  # how the file was saved

    @classmethod
    def parse(cls, data: bytes) -> "Document":
        source = text.TextFile.parse(data)
        found = _FRONT_MATTER.match(source.text)
        if not found or _is_prose(found[3]):
            return cls(source.text, source=source)
        return cls(source.text[found.end() :], found[1], found[3], found[4], source)

    @property
    def content(self) -> str:
        return self.opening + self.header + self.closing + self.body

    @property
    def prose(self) -> str:
        """The body for reading: trimmed, with plain line endings."""
        return _plain(self.body).strip("\n").rstrip()

    def to_bytes(self) -> bytes:
        # A file that does not decode may be in any encoding, and only ASCII is the same in them all.
        if self.source.is_damaged and not "".join(set(self.content) - set(self.source.text)).isascii():
            raise InputError(
                "The file is not in UTF-8, so the new text could be garbled in it.",
                remedy="Save it as UTF-8 first.",
            )
        return self.source.to_bytes(self.content)

    @property
    def fields(self) -> dict[str, Any]:
        """YAML scalars stay strings, so `no` and `1.10` survive. Broken front matter is read key by key."""
        return self._parsed[0]

    @property
    def problem(self) -> str | None:
        """Why the front matter is not valid, if it is not."""
        return self._parsed[1]

    def string(self, key: str) -> str | None:
        value = self.fields.get(key)
        if isinstance(value, dict | list) or value in (None, "", "~", "null"):
            return None
        return str(value)

    def flag(self, key: str) -> bool:
        return (self.string(key) or "").lower() in ("true", "yes", "on", "1")

    def fraction(self, key: str) -> float | None:
        try:
            value = float(self.string(key) or "")
        except ValueError:
            return None
        return value if 0 <= value <= 1 else None

    def strings(self, key: str) -> list[str]:
        value = self.fields.get(key)
        if isinstance(value, list):
            return [item for item in value if isinstance(item, str) and item]
        return re.findall(r"[^\s,]+", self.string(key) or "")

    def phrases(self, key: str) -> list[str]:
        """Like `strings`, for items that may hold spaces: only commas divide a single value."""
        if isinstance(self.fields.get(key), list):
            return self.strings(key)
        return [part.strip() for part in (self.string(key) or "").split(",") if part.strip()]

    def count(self, key: str) -> int:
        """A whole number, or 0."""
        value = self.string(key) or ""
        return int(value) if re.fullmatch(r"[0-9]{1,9}", value) else 0

    def with_fields(self, values: Mapping[str, object]) -> "Document":
        """Set keys in place, or at the end. None removes a key."""
        document = self
        for key, value in values.items():
            document = document._spliced(key, value)
        return document

    def without(self, keys: Collection[str]) -> "Document":
        return self.with_fields({key: None for key in keys if key in self.fields})

    def with_body(self, body: str) -> "Document":
        closing = self.closing and self.closing.rstrip("\r\n") + self.source.newline
        ended = text.well_formed(body if body.endswith("\n") else body + "\n")
        if self.source.newline != "\n":
            ended = re.sub(r"\r?\n", self.source.newline, ended)
        return replace(self, closing=closing, body=ended)

    def with_paragraph(self, paragraph: str, *, at: int) -> "Document":
        """Insert a paragraph after the body's first `at` characters."""
        if not self.body[:at].strip():
            return self.with_body(paragraph)
        inserted = f"\n\n{paragraph}".replace("\n", self.source.newline)
        return replace(self, body=self.body[:at] + inserted + (self.body[at:] or self.source.newline))

    def with_prose(self, prose: str) -> "Document":
        """Replace the text, and keep the blank lines around it."""
        if prose == self.prose:
            return self
        leading = self.body[: len(self.body) - len(self.body.lstrip("\r\n"))]
        trailing = self.body[len(self.body.rstrip()) :] if self.body.strip() else ""
        return self.with_body(_plain(leading) + prose + _plain(trailing))

    @property
    def _is_toml(self) -> bool:
        return "+++" in self.opening

    @cached_property
    def _parsed(self) -> tuple[dict[str, Any], str | None]:
        try:
            return _load(self.header, self._is_toml), None
        except ValueError as error:
            fields: dict[str, Any] = {}
            for key, lines in self._entries(None):
                if key:
                    try:
                        fields |= _load(lines, self._is_toml)
                    except ValueError:
                        value = re.split("=" if self._is_toml else ":", _plain(lines), maxsplit=1)[-1]
                        fields[key] = text.squeeze(value).strip("\"'")
            return fields, str(error)

    def _entries(self, keys: Collection[str] | None) -> list[tuple[str, str]]:
        """The header as (key, lines). Comments between keys, and TOML's tables, have the key ""."""
        entries: list[tuple[str, list[str]]] = [("", [])]
        loose: list[str] = []
        lines = _LINE.findall(self.header)
        for number, line in enumerate(lines):
            found = (_TOML_KEY if self._is_toml else _YAML_KEY).match(line[:300])
            if found and not found[1]:
                loose += lines[number:]
                break
            if found and (keys is None or found[1] in keys):
                entries += [("", loose), (found[1], [line])]
                loose = []
            elif not line.strip() or line.startswith("#"):
                loose.append(line)
            else:
                entries[-1][1].extend([*loose, line])
                loose = []
        return [(key, "".join(group)) for key, group in (*entries, ("", loose)) if group]

    def _spliced(self, key: str, value: object) -> "Document":
        new = "" if value is None else _toml_entry(key, value) if self._is_toml else _yaml_entry(key, value)
        new = new.replace("\n", self.source.newline)
        entries = self._entries(None if self.problem else self.fields)
        names = [name for name, _ in entries]
        at = names.index(key) if key in names else len(entries)
        if self._is_toml and key not in names and names[-1:] == [""]:
            at -= 1
        kept = ["" if name == key else lines for name, lines in entries]
        header = "".join([*kept[:at], new, *kept[at:]])
        rule = "---" + self.source.newline
        changed = replace(self, opening=self.opening or rule, header=header, closing=self.closing or rule)
        others = {name for name in self.fields if name != key}
        if set(changed.fields) != others | ({key} if new else set()) or (
            changed.problem and not self.problem
        ):
            raise InputError(
                f"Cannot change `{key}` without rewriting the rest of the front matter.",
                remedy="Put each key at the start of its own line.",
            )
        return changed if header.strip() else replace(changed, opening="", header="", closing="")


def _plain(content: str) -> str:
    newline = "\r\n" if "\n" in content else "\r"
    return text.well_formed(content.replace(newline, "\n"))


def _is_prose(header: str) -> bool:
    """Text between two opening rules is not front matter unless something in it looks like a key."""
    return bool(re.search(r"(?m)^[^#\s]", header)) and not re.search(r"(?m)^[^\n:=]{1,300}[:=]", header)


def _load(header: str, is_toml: bool) -> dict[str, Any]:
    if not header.strip():
        return {}
    if _nests_too_deep(header):
        raise ValueError(f"it nests deeper than the limit of {limits.NESTING}")
    if is_toml:
        return tomllib.loads(_plain(header))
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    try:
        loaded = YAMLHandler().load(_plain(header), Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        where = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be parsed")
        raise ValueError(f"line {where.line + 2}: {problem}" if where else problem) from None
    if not isinstance(loaded, dict | None):
        raise ValueError("it is not a list of `key: value` lines")
    return loaded or {}


def _nests_too_deep(header: str) -> bool:
    """libyaml recurses in C, where deep nesting is a crash and not an exception."""
    depth = 0
    for bracket in re.findall(r"[\[\]{}]", re.sub(r'(?m)(?<=[:-] )"(?:[^"\\\n]|\\.)*+"$', "", header)):
        depth = depth + 1 if bracket in "[{" else max(depth - 1, 0)
        if depth > limits.NESTING:
            return True
    return bool(re.search(rf"(?m)^(?: |[-?:] ){{{limits.NESTING}}}", header))


def _scalar(value: object) -> str:
    written = json.dumps(text.well_formed(value) if isinstance(value, str) else value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", written)


def _yaml_entry(key: str, value: object) -> str:
    return "".join(f"{line}\n" for line in _yaml_lines({key: value}))


def _yaml_lines(value: object) -> list[str]:
    lines: list[str] = []
    if isinstance(value, dict) and value:
        for key, item in value.items():
            inner = _yaml_lines(item)
            nested = isinstance(item, dict | list) and item
            lines += [f"{key}:", *(f"  {line}" for line in inner)] if nested else [f"{key}: {inner[0]}"]
    elif isinstance(value, list) and value:
        for item in value:
            first, *rest = _yaml_lines(item)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
    else:
        lines.append(value if isinstance(value, str) and _PLAIN_WORD.match(value) else _scalar(value))
    return lines


def _toml_entry(key: str, value: object) -> str:
    return f"{key} = {_toml_value(value)}\n"


def _toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    return _scalar(value)
