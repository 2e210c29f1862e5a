"""Finding the rules in a markdown file, among its headings, listings and prose."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from reflect.markers import EXPORT_CLOSE, EXPORT_OPEN
from reflect.notes.importing import phrasing
from reflect.notes.importing.phrasing import Force, Topic, plain
from reflect.retrieval.outline import is_crossed_out, qualifies, without_struck
from reflect.sentences import split_sentences
from reflect.text import clip, squeeze

TITLE_CHARS = 100
_BODY_CHARS = 3000
_SUBJECT_CHARS = 40
_CONTEXT_CHARS = 120
_SENTENCES_READ = 3  # a rule that comes later than this is an aside in an essay
_LISTS = ("bullet_list", "ordered_list")
_CODE_BLOCKS = ("fence", "code_block")
_OUR_BLOCK = re.compile(rf"(?ms)^{re.escape(EXPORT_OPEN)}.*?(?:{re.escape(EXPORT_CLOSE)}|\Z)")
_COMMENT_OR_TAG = re.compile(r"(?ms)^[ \t]*(?:<!--.*?(?:-->|\Z)|</?[A-Za-z][^<>\n]*>[ \t]*$)")
_ITEM_MARK = re.compile(r"\A[\s>]*(?:[-*+]|\d+[.)])\s+")
_CLAUSE_END = re.compile(r"; | [-–—] | \(|, (?:so|because|since|which) ")
_ONLY_BOLD = re.compile(r"\*\*[^*]+\*\*:?")
_BOLD_SENTENCE = re.compile(r"\*\*([^*]{20,200}[.!])\*\*")


@dataclass(frozen=True)
class Rule:
    title: str
    body: str
    quote: str  # as the file has it


@dataclass(frozen=True)
class _Setting:
    """What the headings and lead-ins above a block say about it."""

    topic: Topic
    subject: str = ""  # the nearest heading or label
    context: tuple[str, ...] = ()  # those that may limit it, such as "Windows" or "Before committing"
    ban: str = ""  # such as "What not to do"
    is_inherited: bool = False  # the topic comes from further up than the nearest heading

    def under(self, label: str, *, is_heading: bool = False) -> "_Setting":
        label = label.rstrip(":： ")
        is_condition = phrasing.is_condition(label) and not phrasing.force(label)
        topic = Topic.UNKNOWN if is_condition else phrasing.topic(label)
        is_inherited = topic is Topic.UNKNOWN
        if phrasing.forbids(label):
            return replace(self, topic=topic, ban=label, is_inherited=False)
        is_subject = is_heading or (len(label) <= _SUBJECT_CHARS and not phrasing.force(label))
        may_limit = is_subject and not phrasing.is_neutral(label) and not _is_rule_itself(label)
        # Under a ban, only a label such as "Do" or "Use instead" turns to the right way.
        lifts_ban = phrasing.force(label) or ":" in label or phrasing.is_approving(label)
        return _Setting(
            self.topic if is_inherited and not is_condition else topic,
            label if len(label) <= _SUBJECT_CHARS else self.subject,
            (*self.context, label) if is_condition or may_limit or qualifies(label) else self.context,
            "" if lifts_ban else self.ban,
            is_inherited,
        )


def rules_in(markdown: str, *, topic: Topic | None = None) -> list[Rule]:
    """The rules of a text, in order. `topic` is what it holds where no heading says otherwise."""
    markdown = _COMMENT_OR_TAG.sub("", _OUR_BLOCK.sub("", markdown))
    tree = Node(MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline").parse(markdown))
    is_bare_list = not any(node.type == "heading" for node in tree.children[1:])
    setting = _Setting(topic or (Topic.RULES if is_bare_list else Topic.UNKNOWN))
    return list(_Reader(markdown.split("\n")).sections(tree.children, setting))


def title_from(sentence: str) -> str:
    """A rule's own words, cut at a clause's end if they are long."""
    title = phrasing.without_emphasis(plain(sentence)).rstrip(".:。： ")
    if len(title) > TITLE_CHARS:
        ends = [found.start() for found in _CLAUSE_END.finditer(title)]
        whole = [end for end in ends if 30 <= end <= TITLE_CHARS and title[:end].count("`") % 2 == 0]
        whole = [end for end in whole if phrasing.force(title[:end]) == phrasing.force(title)]
        title = title[: whole[-1]] if whole else clip(title, TITLE_CHARS)
    return title[:1].upper() + title[1:] if phrasing.force(title) and title.split()[0].isalpha() else title


class _Reader:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines

    def sections(self, nodes: Sequence[Node], outermost: _Setting) -> Iterator[Rule]:
        starts = [place for place, node in enumerate(nodes) if node.type == "heading"]
        yield from self._blocks(nodes[: starts[0] if starts else None], outermost)
        above = [(0, outermost)]
        struck_level = 0
        for start, end in zip(starts, [*starts[1:], len(nodes)], strict=False):
            heading, blocks, level = (
                plain(_text(nodes[start])),
                nodes[start + 1 : end],
                int(nodes[start].tag[1]),
            )
            if not 0 < struck_level < level:
                struck_level = level if _is_struck(nodes[start]) else 0
            if struck_level:
                continue
            above = [entry for entry in above if entry[0] < level]
            setting = above[-1][1].under(heading, is_heading=True)
            is_title = level == 1 and start == 0
            if is_title and not qualifies(heading):  # it names the project or the file
                setting = replace(setting, context=())
            # A title such as "Project guidelines" stands over descriptions too.
            below = replace(outermost, context=setting.context, ban=setting.ban)
            above.append((level, below if is_title and starts[1:] else setting))
            if _is_rule_itself(heading) and not any(map(_holds_rules, blocks[:1])):
                reasons = list(takewhile(lambda block: not _holds_rules(block), blocks))
                body = f"{heading}\n\n{self._source(reasons)}" if reasons else heading
                yield _rule(heading, body, _text(nodes[start]), above[-2][1])
                blocks = blocks[len(reasons) :]
            elif "before" in phrasing.words(heading) and blocks and (commands := _commands(blocks[0])):
                yield _rule(
                    f"{heading}: {commands}",
                    f"{heading}:\n\n{self._source(blocks[:1])}",
                    self._source(blocks[:1]),
                    replace(outermost, context=above[-2][1].context),
                )
                blocks = blocks[1:]
            yield from self._blocks(blocks, setting)

    def _blocks(self, nodes: Sequence[Node], setting: _Setting) -> Iterator[Rule]:
        place, outer = 0, setting
        while place < len(nodes):
            node, following = nodes[place], nodes[place + 1 : place + 2]
            place += 1
            if node.type == "paragraph" and _is_struck(node):
                place += bool(following) and following[0].type in _LISTS  # the list that it led in
            elif node.type == "paragraph" and _leads_in(node, following):
                place += 1
                yield from self._introduced(node, following[0], setting)
            elif node.type == "paragraph" and _is_label(node):
                setting = outer.under(plain(_text(node)), is_heading=True)
            elif node.type == "paragraph":
                yield from self._paragraph(node, setting)
                if _ONLY_BOLD.fullmatch(_text(node)) and following and following[0].type in _LISTS:
                    setting = outer.under(plain(_text(node)))  # a rule, and a heading too
            elif node.type in _LISTS:
                yield from self._list(node, setting)
            elif node.type == "blockquote":
                yield from self._blocks(node.children, setting)
            elif node.type == "table":
                yield from self._table(node, setting)

    def _introduced(self, lead: Node, block: Node, setting: _Setting) -> Iterator[Rule]:
        """A lead-in and its list or code are one rule, unless the list's items are rules by themselves."""
        text = _text(lead)
        last = plain(split_sentences(text, wrapped=True)[-1])
        inner = setting.under(last)
        listed = list(self._list(block, inner)) if block.type == "bullet_list" else []
        is_label = phrasing.forbids(last) or (
            len(phrasing.words(text)) < 3 and phrasing.force(last) < Force.RULE
        )
        statement = None if is_label else _statement(text, setting)
        is_procedure = block.type == "ordered_list" and phrasing.is_condition(last)
        is_duty = not listed and phrasing.words(last)[:1] in (["before"], ["after"])
        if (statement and not (listed and _holds_rules(block))) or is_procedure or is_duty:
            title = statement or last
            if title.endswith(":") and (not statement or len(phrasing.words(title)) < 5):
                title = f"{title} {_opening(block)}"
            body = f"{squeeze(text)}\n\n{self._source([block])}"
            yield _rule(title, body, self._source([lead, block]), setting)
            return
        if statement and statement != last:
            yield from self._paragraph(lead, setting)
        yield from self._list(block, inner) if block.type == "ordered_list" else listed

    def _list(self, node: Node, setting: _Setting) -> Iterator[Rule]:
        if node.type == "ordered_list" and re.match(r"(?i)\w+ing (?:an?|or|new) |how to ", setting.subject):
            setting = replace(setting, topic=Topic.DESCRIPTION)  # the steps of a task
        for item in node.children:
            text, details = _text(item), item.children[1:]
            if item.children and _is_struck(item.children[0]):
                continue
            if not text:
                yield from self._blocks(item.children, setting)
                continue
            lists_rules = any(_holds_rules(block) for block in details)
            statement = _statement(text, setting, is_item=not lists_rules)
            if details and (not statement or len(phrasing.words(statement)) < 4):
                if _leads_in(item.children[0], details):
                    yield from self._blocks(item.children, setting)
                    continue
                if not statement or lists_rules or not phrasing.force(statement):
                    yield from self._blocks(details, setting.under(plain(text)))
                    continue
            if statement:
                body = f"{squeeze(text)}\n\n{self._source(details)}" if details else squeeze(text)
                yield _rule(statement, body, _ITEM_MARK.sub("", self._source([item])), setting)

    def _paragraph(self, node: Node, setting: _Setting) -> Iterator[Rule]:
        # Prose under a ban explains it, or gives the right way. A lone order is one more item.
        if len(split_sentences(_text(node), wrapped=True)) > 1 or phrasing.is_approving(_text(node)):
            setting = replace(setting, ban="")
        for part in _parts(_text(node)):
            if statement := _statement(part, setting):
                yield _rule(statement, squeeze(part), part, setting)

    def _table(self, node: Node, setting: _Setting) -> Iterator[Rule]:
        """Only a table of right and wrong ways, or one with a column of rules, holds any."""
        header, *rows = [row for part in node.children for row in part.children]
        names = [plain(_text(cell)) for cell in header.children]
        if any(phrasing.forbids(name) or name.lower() in ("rule", "convention", "instead") for name in names):
            for row in rows:
                cells = zip(names, map(_text, row.children), strict=True)
                text = "; ".join(f"{name}: {cell}" for name, cell in cells if phrasing.words(cell))
                if text:
                    yield _rule(
                        text, text, self._source([row]), _Setting(setting.topic, context=setting.context)
                    )

    def _source(self, nodes: Sequence[Node]) -> str:
        first, last = nodes[0].map or (0, 0), nodes[-1].map or (0, 0)
        return textwrap.dedent("\n".join(self._lines[first[0] : last[1]])).strip("\n").rstrip()


def _text(node: Node) -> str:
    """The markdown of a paragraph, heading or cell, or of a list item's first paragraph."""
    if node.type == "list_item":
        return _text(node.children[0]) if node.children and node.children[0].type == "paragraph" else ""
    return without_struck(node.children[0].content).strip() if node.children else ""


def _is_struck(node: Node) -> bool:
    """Whether a paragraph or heading was struck out, leaving at most a remark such as "(not since May)"."""
    written = node.children[0].content.strip() if node.type in ("paragraph", "heading") else ""
    if not written or written == _text(node):
        return False
    left = plain(_text(node))
    is_mostly_gone = len(phrasing.words(left)) <= len(phrasing.words(written)) / 2
    is_remark = is_mostly_gone or not plain(written).startswith(left[:1])
    return is_remark and (left.startswith("(") or not phrasing.force(left) or phrasing.words(left)[0] == "no")


def _commands(block: Node) -> str:
    """The first commands of a block that holds only code, or else nothing."""
    if block.type in _CODE_BLOCKS:
        lines = [line for line in block.content.splitlines() if line.strip() and not line.startswith("#")]
        return ", ".join(f"`{line.partition(' #')[0].strip()}`" for line in lines[:3])
    return _text(block) if block.type == "paragraph" and re.fullmatch("`[^`]+`", _text(block)) else ""


def _opening(block: Node) -> str:
    return _commands(block) or "; ".join(plain(_text(item)).rstrip(".") for item in block.children)


def _leads_in(node: Node, following: Sequence[Node]) -> bool:
    introduces = bool(following) and following[0].type in (*_LISTS, *_CODE_BLOCKS)
    return introduces and plain(_text(node)).endswith((":", "："))


def _is_label(node: Node) -> bool:
    """A bold line that serves as a heading."""
    return bool(_ONLY_BOLD.fullmatch(_text(node))) and not _is_rule_itself(plain(_text(node)))


def _is_rule_itself(heading: str) -> bool:
    heading = re.sub(r"\([^()]*\)", "", heading)
    is_rule = phrasing.force(heading) is Force.RULE and not phrasing.forbids(heading)
    return is_rule and len(phrasing.words(heading)) > 2 and not phrasing.is_condition(heading)


def _holds_rules(block: Node) -> bool:
    """Whether it is a list whose items, for the most part, are rules without any help from above."""
    items = block.children if block.type in _LISTS else []
    return sum(bool(_statement(_text(item), _Setting(Topic.UNKNOWN))) for item in items) > len(items) / 3


def _statement(markdown: str, setting: _Setting, *, is_item: bool = False) -> str | None:
    """The sentence that makes this text a rule, if one does."""
    sentences = split_sentences(plain(markdown), wrapped=True)
    needed = Force.RULE if setting.topic is Topic.DESCRIPTION else Force.ORDER
    headline = _BOLD_SENTENCE.match(markdown)
    for number, sentence in enumerate(sentences if headline else sentences[:_SENTENCES_READ]):
        if phrasing.force(sentence) >= needed and not phrasing.is_about_the_file(sentence):
            both = " ".join(sentences[max(number - 1, 0) : number + 1])
            leans = phrasing.refers_back(sentence) and (len(both) <= TITLE_CHARS or len(sentence) < 40)
            return headline[1] if headline else both if leans else sentence
    if not (is_item and sentences and phrasing.words(sentences[0])) or setting.topic is Topic.DESCRIPTION:
        return None
    is_fragment = setting.topic is Topic.RULES and phrasing.is_convention(
        sentences[0], among_rules=not setting.is_inherited
    )
    return sentences[0] if setting.ban or is_fragment or phrasing.is_other_script(sentences[0]) else None


def _parts(paragraph: str) -> list[str]:
    """A paragraph, cut wherever a sentence starts a rule that has nothing to do with the one before."""
    parts: list[str] = []
    for line in re.split(r"\n(?=\W{0,4}[A-Z])", paragraph):
        for number, sentence in enumerate(split_sentences(line, wrapped=True)):
            needed = Force.RULE if number else Force.ORDER
            if parts and not (phrasing.force(plain(sentence)) >= needed and _is_new(sentence, parts[-1])):
                parts[-1] += f" {sentence}"
            else:
                parts.append(sentence)
    return parts


def _is_new(sentence: str, before: str) -> bool:
    ours, theirs = ({word[:5] for word in re.findall(r"\w{4,}", text.lower())} for text in (sentence, before))
    shared = (ours & theirs) - {"alway", "never", "befor", "after", "with", "when"}
    return not shared and not phrasing.refers_back(sentence)


def _rule(statement: str, body: str, quote: str, setting: _Setting) -> Rule:
    """Out of its file a rule must still say when it holds, and whether it is a ban."""
    title, opening = title_from(statement), ""
    ban = setting.ban or ("Do not" if is_crossed_out(body) else "")
    body = phrasing.undecorated(body)
    if ban and not phrasing.is_negative(title):
        runs_on = phrasing.words(ban)[-1] in ("never", "not", "don't")
        opening = f"{ban.capitalize()} " if runs_on else f"{ban}: "
        if runs_on:
            title, body = (
                re.sub(r"\A\W*[A-Z](?=[a-z])", lambda it: it[0].lower(), part, count=1)
                for part in (title, body)
            )
    context = list(dict.fromkeys(setting.context))
    needs_subject = not opening and phrasing.is_vague(title) and not phrasing.is_generic(setting.subject)
    if needs_subject and setting.subject not in context:
        context.append(setting.subject)
    if context:
        opening = f"{clip(': '.join(context), _CONTEXT_CHARS)}: {opening}"
    title = clip(opening + title, TITLE_CHARS + _CONTEXT_CHARS + _SUBJECT_CHARS)
    return Rule(title, clip(opening + body, _BODY_CHARS), clip(quote, _BODY_CHARS))
