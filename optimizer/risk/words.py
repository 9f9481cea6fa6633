"""From words to the arguments that a program gets, as far as the text shows them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from optimizer.catalog.arguments import DynamicArg, QuotedTilde, dynamic_arg, is_unknown
from optimizer.risk.part import SegmentBuilder
from optimizer.risk.state import MAX_VALUES, Budget, Values
from optimizer.shell import Expansion, Word
from optimizer.shell.syntax import BRACES, ESCAPED, GLOB, QUOTED
from optimizer.workspace.paths import has_glob

Known = Mapping[str, Values]
"""The possible values of expansions, by their text."""

MAX_VALUE_LENGTH = 100_000

_LONGEST_OPTION = 100
_MOST_PIECES = 4 * MAX_VALUES
_PATTERNS = GLOB | BRACES
_BRACE_GROUP = r"\{([^{},]*+,[^{}]*+)\}|\{(\d{1,9})\.\.(\d{1,9})\}"


def readings(
    words: Sequence[Word], known: Known, budget: Budget, *, split: bool = True
) -> list[list[str]]:
    """The argument lists that `words` may become. Assignments and heredocs are not `split`."""
    plain = [w.text for w in words if not (w.expansions or w.traits & _PATTERNS or "~" in w.text)]
    if len(plain) == len(words):
        return [plain]
    lists = []
    for chosen in _choices(words, known):
        arguments: list[str] = []
        for word in words:
            fields = _arguments(word, chosen, split)
            if word.expansions or len(fields) > 1:
                count = len(fields) + len(word.expansions)
                budget.spend(words=count, characters=sum(map(len, fields)))
            if word.traits & GLOB:  # Each name in it is compiled to a regular expression.
                budget.spend(len(fields) * (2 + word.text.count("/")))
            arguments += fields
        budget.spend(words=len(words))
        lists.append(arguments)
    return lists


def with_dashed_files(part: SegmentBuilder, words: Sequence[str]) -> Sequence[str]:
    """`words`, where a glob that can match a file such as `-delete` may be an option."""

    def may_match(word: str) -> bool:
        return isinstance(word, DynamicArg) and word.is_glob and word[:1] in "*?"

    if DynamicArg not in map(type, words) or not any(map(may_match, words)):
        return words
    if not part.has_dashed_file():
        return words
    doubts = dynamic_arg("", is_glob=True, may_be_option=True, may_be_several=True)
    return [doubts.with_text(word) if may_match(word) else word for word in words]


def _choices(words: Sequence[Word], known: Known) -> Iterator[dict[str, str]]:
    """Each combination of values for the expansions. If too many, those with one value only."""
    names = list({e.raw: None for word in words for e in word.expansions if known.get(e.raw)})
    ways = list(itertools.islice(itertools.product(*map(known.__getitem__, names)), MAX_VALUES + 1))
    if len(ways) > MAX_VALUES:
        yield {name: known[name][0] for name in names if len(known[name]) == 1}
    else:
        yield from (dict(zip(names, values, strict=True)) for values in ways)


def _arguments(word: Word, chosen: Mapping[str, str], split: bool) -> Sequence[str]:
    if not word.expansions and not (split and word.traits & _PATTERNS):
        is_quoted_tilde = split and word.text[:1] == "~" and word.raw[0] != "~"
        return (QuotedTilde(word.text) if is_quoted_tilde else word.text,)
    fields = _substituted(word, chosen, split) if word.expansions else [word.text]
    if not split:
        return fields
    if word.traits & BRACES:
        fields = [piece for field in fields for piece in _braces(field, word)]
    globs = word.traits & GLOB or any(not expansion.quoted for expansion in word.expansions)
    return [_as_glob(field) for field in fields] if globs else fields


def _substituted(word: Word, chosen: Mapping[str, str], split: bool) -> list[str]:
    fields: list[list[str]] = [[]]  # Each as its pieces, none of which is empty.
    doubts: list[DynamicArg] = []
    end = 0
    for expansion in word.expansions:
        fields[-1] += filter(None, [word.text[end : expansion.offset]])
        end = expansion.offset + len(expansion.raw)
        value = chosen.get(expansion.raw)
        if value is None or len(value) > MAX_VALUE_LENGTH or _is_edited_by_zsh(word, expansion):
            value = dynamic_arg(expansion.raw, may_be_option=True)
        splits = split and (not expansion.quoted or "@" in expansion.raw[:2] or "[@" in value)
        if isinstance(value, DynamicArg):
            doubts.append(
                dynamic_arg(
                    value,
                    is_glob=value.is_glob,
                    is_id=value.is_id,
                    is_listed=value.is_listed and word.text == expansion.raw,
                    may_be_option=value.may_be_option and (splits or _may_name_option(fields[-1])),
                    may_be_several=splits and (value.may_be_option or value.may_be_several),
                    matches=value.matches if word.text == expansion.raw else (),
                )
            )
        is_split = splits and not isinstance(value, DynamicArg)
        first, *others = re.split(r"[ \t\n]+", value) if is_split else [value]
        fields[-1] += filter(None, [first])
        fields += [[other] if other else [] for other in others]
    fields[-1] += filter(None, [word.text[end:]])
    kept = ["".join(field) for field in fields if field or word.traits & QUOTED or not split]
    return list(map(_combined(doubts).with_text, kept)) if doubts else kept


def _is_edited_by_zsh(word: Word, expansion: Expansion) -> bool:
    """In zsh, `$x[1,4]` and `$x:r` are parts of the value. To bash, the rest is plain text."""
    following = word.text[expansion.offset + len(expansion.raw) :][:2]
    is_bare = expansion.kind == "variable" and expansion.raw[-1] != "}"
    is_modifier = following[:1] == ":" and following[1:] in tuple("aAceghlPqQrstux&")
    return is_bare and (following[:1] == "[" or is_modifier)


def _may_name_option(pieces: list[str]) -> bool:
    """Whether what comes after `pieces` may still be part of an option's name."""
    return not pieces or (pieces[0][0] == "-" and "=" not in pieces[0][:_LONGEST_OPTION])


def _combined(doubts: list[DynamicArg]) -> DynamicArg:
    return dynamic_arg(
        "",
        is_glob=all(doubt.is_glob for doubt in doubts),
        is_id=all(doubt.is_id for doubt in doubts),
        is_listed=all(doubt.is_listed for doubt in doubts),
        may_be_option=any(doubt.may_be_option for doubt in doubts),
        may_be_several=any(doubt.may_be_several for doubt in doubts),
        matches=doubts[0].matches,
    )


def _as_glob(field: str) -> str:
    if is_unknown(field) or not has_glob(field):
        return field
    is_option_glob = field.startswith(("-", "[")) and "=" not in field
    return dynamic_arg(field, is_glob=True, may_be_several=True, may_be_option=is_option_glob)


def _braces(field: str, word: Word) -> list[str]:
    pieces = list(itertools.islice(_brace_pieces(field), _MOST_PIECES + 1))
    has_quoted_braces = word.traits & (QUOTED | ESCAPED) or word.expansions
    if is_unknown(field) or len(pieces) > _MOST_PIECES or any(map(_has_braces, pieces)):
        return [dynamic_arg(field, may_be_option=field[:1] in "{-$`", may_be_several=True)]
    # Which braces were quoted is lost by now, so keep the unexpanded reading too.
    return (
        [*pieces, dynamic_arg(field, may_be_option=field[:1] in "{-")]
        if has_quoted_braces
        else pieces
    )


def _has_braces(text: str) -> bool:
    return bool(re.search(r"\{[^{}.]*\.\.[^{}]*\}|\{[^{},]*,[^{}]*\}", text))


def _brace_pieces(text: str, depth: int = 0) -> Iterator[str]:
    match = re.search(_BRACE_GROUP, text) if depth < 8 and len(text) < 2000 else None
    if not match:
        yield text
        return
    if match[1] is None:
        low, high = sorted((int(match[2]), int(match[3])))
        choices: Iterator[str] = map(str, range(low, high + 1))
    else:
        choices = iter(match[1].split(","))
    for choice in choices:
        yield from _brace_pieces(text[: match.start()] + choice + text[match.end() :], depth + 1)
