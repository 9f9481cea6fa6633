"""Readers of small languages. Each names the facts about a script that languages.toml grades.

Patterns stay text until they are used, so that a call pays only for its own language.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from optimizer.catalog import Entry

_ABOUT_THE_SOURCE = ("", "piped", "downloaded")
_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/null")


def facts_about(entry: Entry, script: str) -> set[str]:
    """What `script` does, in the language of `entry`. For sed, `w out` gives {"writes"}."""
    if reader := _READERS.get(entry.language):
        return set(reader(script))
    return {
        hazard.fact
        for hazard in entry.script_hazards
        if hazard.fact not in _ABOUT_THE_SOURCE and re.search(hazard.pattern, script)
    }


# awk: `system` and pipes run commands, and `print >` writes files.

_AWK_TOKEN = r'(?s)"(?:[^"\\\n]|\\.)*+"|#[^\n]*|[\w.]+|\|\||&&|\+\+|--|>=|>>|\\\n|[^ \t]'
# Implementations differ on a slash inside brackets, so that is not accepted.
_AWK_REGEX = r"/(?:\[\^?+\]?+(?:\[:\w+:\]|\\[^/\]]|[^\]/\\\n])*+\]|\\.|[^/\\\n\[])*+/"
# `1system(…)` is a number and then a call.
_RUN_TOGETHER = r"(?![\d.]++(?:[eE]\d*+)?$)(?:[\d.]|\w++\.)"
_BEFORE_A_VALUE = ("print", "printf", "return", "case", "in", "else", "do", "exit")
# After these, one awk reads a slash as a division and another as a regex.
_BEFORE_EITHER = ("if", "++", "--", "length", "getline")
_AWK_FACTS = {
    "system": "executes", "|": "executes", "@": "executes", "extension": "executes",
    "ENVIRON": "reads", "ARGV": "reads", "SYMTAB": "reads", '"': "unreadable",
}  # fmt: skip


def awk_facts(script: str) -> Iterator[str]:
    """What the awk program does besides printing."""
    tokens = list(_awk_tokens(script))
    depth, print_depth, reading = 0, None, False
    for index, token in enumerate(tokens):
        depth += (token == "(") - (token == ")")
        if token in _AWK_FACTS:
            yield _AWK_FACTS[token]
        elif token in ("print", "printf"):
            print_depth = depth
        elif token in (";", "}"):
            print_depth, reading = None, False
        elif token in (">", ">>") and depth == print_depth:
            target, after = [*tokens[index + 1 : index + 3], ";", ";"][:2]
            if target not in map('"{}"'.format, _STREAMS) or after not in (";", "}", "\n"):
                yield "writes"
        elif token == "<" and reading:
            yield "reads"
        reading = reading or token == "getline"


def _awk_tokens(script: str) -> Iterator[str]:
    """The tokens, up to a lone quote that stands for whatever cannot be read."""
    position, previous = 0, ";"
    opens_condition: list[bool] = []
    while match := re.compile(_AWK_TOKEN).search(script, position):
        token, position = match[0], match.end()
        if token[0] == "#" or token == "\\\n":
            continue
        if token == "/":
            token, position = _slash(script, match.start(), previous)
        elif re.match(_RUN_TOGETHER, token):
            token = '"'
        yield token
        if token == '"':
            return
        if token == "(":
            opens_condition.append(previous in ("if", "while", "for"))
        ends_condition = token == ")" and opens_condition and opens_condition.pop()
        previous = "if" if ends_condition else token


def _slash(script: str, start: int, previous: str) -> tuple[str, int]:
    """The division or the regex that begins at `start`, and where it ends."""
    if previous in _BEFORE_EITHER:
        return '"', start
    follows_value = previous[-1].isalnum() or previous[-1] in '_."]/)'
    if follows_value and previous not in _BEFORE_A_VALUE:
        # gawk reads `1 /=x/` as a number and a regex.
        may_be_regex = script.startswith("/=", start) and script.find("/", start + 1) > 0
        return '"' if may_be_regex else "÷", start + 1
    regex = re.compile(_AWK_REGEX).match(script, start)
    return ("//", regex.end()) if regex else ('"', start)


# sed: `e` runs commands, `w` writes files and `r` reads them.

_FILE_COMMANDS = {"w": "writes", "W": "writes", "r": "reads", "R": "reads"}
_ADDRESS_PART = r"[\s;\d$,~+!IM{}]*"
_REST_OF_LINE = r"[^\n]*"


def sed_facts(script: str) -> Iterator[str]:
    """What the sed script does besides printing."""
    position = 0
    while (position := _skip(_ADDRESS_PART, script, position)) < len(script):
        command, position = script[position], position + 1
        if command in "/\\":
            position = _delimited(script, position - (command == "/"), regex=True)
        elif command in "sy":
            position = _delimited(script, position, regex=command == "s")
            position = position and _delimited(script, position - 1, regex=False)
            # The flags e and w are read next as the commands of those names.
            position = position and _skip(r"[gpiImM\d]*", script, position)
        elif command in ":btT":
            position = _skip(r"[ \t]*[^\s;}#]*", script, position)
        elif command in "#aicewWrR":
            end = _skip(_REST_OF_LINE, script, position)
            if command == "e":
                yield "executes"
            elif command in _FILE_COMMANDS and script[position:end].strip() not in _STREAMS:
                yield _FILE_COMMANDS[command]
            position = end
        elif command not in "=dDFgGhHlnNpPqQxz":
            position = 0
        if not position:
            yield "unreadable"
            return


def _skip(pattern: str, script: str, position: int) -> int:
    match = re.compile(pattern).match(script, position)
    return match.end() if match else position


def _delimited(script: str, start: int, regex: bool) -> int:
    """The position after the text that the character at `start` opens and closes, or 0."""
    delimiter, position = script[start : start + 1], start + 1
    while position < len(script) and delimiter not in "\\\n[]":
        character = script[position]
        if character == delimiter:
            return position + 1
        if character == "\n":  # The line before may be text for `a`, with a command after it.
            return 0
        if character == "[" and regex:
            # A delimiter inside brackets does not close the expression.
            brackets = re.compile(r"\[\^?+\]?+(?:\[:\w+:\]|(?!\[[.=:])[^\]\n])*+\]")
            match = brackets.match(script, position)
            if not match:
                return 0
            position = match.end()
        else:
            position += 2 if character == "\\" else 1
    return 0


# SQL: a statement is a plain query only if every word that could act is known to be harmless.

_SQL_TEXT = r"""'[^']*+'|"[^"]*+"|`[^`]*+`|--[ \t][^\n]*|/\*[^*]*+\*+/"""
# Dialects disagree on where these end, so text could hide a statement.
_AMBIGUOUS = (
    r"""\\['"`]|\$\w*\$|/\*[!+M]|/\*[^*]*/\*|\r(?!\n)|\[[^\]\[]*['"`]"""
    r"""|(?:#|--\S)(?:(?!#|--\S)[^\n'"`])*+['"`]"""
)
_DESTROYS = r"\btruncate\b|\bdrop\b(?! (?:not null|default)\b)"
_QUERIES = frozenset(("select", "with", "show", "describe", "desc", "explain", "values", "table"))
_ACTING_WORDS = frozenset(
    """
    insert update delete merge into create alter drop truncate grant revoke call exec execute copy
    attach load lock set analyze analyse outfile dumpfile shutdown kill backup restore dbcc go
    pg_shadow pg_authid authentication_string
""".split()
)
_HARMLESS_BEFORE_BRACKET = frozenset(
    """
    select from where and or not in on as by join exists over filter values using when then else
    having with union all any some between like is distinct case limit offset within group except
    intersect count sum avg min max total abs round floor ceil coalesce nullif ifnull iif if cast
    length lower upper trim ltrim rtrim substr substring replace instr concat left right split_part
    date time datetime strftime julianday unixepoch now date_trunc date_format extract to_char age
    typeof hex quote printf format group_concat string_agg array_agg json_extract json_each
    json_array_length json_type json_valid json_object json_array json_agg json_group_array
    jsonb_pretty row_number rank dense_rank lag lead greatest least version database varchar numeric
    decimal char current_database pg_size_pretty pg_total_relation_size pg_database_size unnest
    pg_relation_size pragma_table_info generate_series random top
""".split()
)
_LOOKING_PRAGMA = (
    r"pragma (?:\w+\.)?(?:(?:table_x?info|index_(?:x?info|list)|foreign_key_(?:list|check)"
    r"|table_list)(?: ?\(.*\))?|integrity_check|quick_check|database_list|user_version"
    r"|journal_mode|page_count|page_size|foreign_keys)"
)
_LOOKING_COMMAND = (
    r"(?:\.(?:tables|schema|indexes|indices|databases|headers?|mode|width|quit|exit)"
    r"|\\(?:d[a-zA-Z]{0,3}\+?|l\+?|x|conninfo|q))(?: [\w.* %-]*)?"
)


def sql_facts(script: str) -> Iterator[str]:
    """What the statements do besides reading rows."""
    code = re.sub(_SQL_TEXT, lambda match: " " if match[0][0] in "-/" else " ? ", script)
    if re.search(r"['\"`]|/\*", code) or (len(script) > 20_000 or re.search(_AMBIGUOUS, script)):
        yield "modifies"
    # A client's own commands end with their line.
    for statement in re.split(r";|\n(?=[^\S\n]*[.\\])|(?m:^)([ \t]*[.\\][^\n]*)", code):
        if statement and (text := " ".join(statement.split())):
            yield from _statement(text)


def _statement(text: str) -> Iterator[str]:
    lower = text.lower()
    if re.fullmatch(_LOOKING_COMMAND, text) or re.fullmatch(_LOOKING_PRAGMA, lower):
        return
    words = re.findall(r"\w+", lower) or [""]
    found = set(words)
    called = set(re.findall(r"(?<!\w)(\w++|\?) ?\(|\] ?\(", lower))
    acting = found & _ACTING_WORDS - ({"create"} if words[0] == "show" else set())
    is_query = (
        words[0] in _QUERIES and lower[0] not in ".\\" and "\\" not in lower.removesuffix("\\g")
    )
    if (
        is_query
        and not acting
        and called <= _HARMLESS_BEFORE_BRACKET
        and "!" not in lower.replace("!=", "")
    ):
        return
    yield "modifies"
    if words[0] in ("explain", "create", "grant", "revoke", "insert") and "analyze" not in found:
        return
    changes_rows = "delete" in found or ("update" in found and "set" in found)
    if re.search(_DESTROYS, lower) and words[0] != "select":
        yield "destroys"
    elif changes_rows and words[0] != "alter":
        is_limited = "where" in found and not re.search(r"where (?:1 ?= ?1|true|1)$", lower)
        yield "deletes" if is_limited else "destroys"


# jq cannot write or run anything, but `env` and `$ENV` print the environment.

# Only strings with no escapes are set aside, since `\(…)` inside a string is code.
_PLAIN_STRING = r'"[^"\\]*+"'
_ENVIRONMENT = r"(?<![\w$])(?<![^.]\.)(?<!^\.)(?:env|strenv|envsubst)\b|\$\s*ENV\b"


def jq_facts(script: str) -> Iterator[str]:
    """What the filter does besides printing its input."""
    if "env" not in script.lower():
        return
    is_simple = "\\" not in script and "#" not in script
    if re.search(_ENVIRONMENT, re.sub(_PLAIN_STRING, '""', script) if is_simple else script):
        yield "environment"


# GraphQL, as a `query=…` field: queries only look, while mutations change things.

# A string that is not closed matches too, so that it is only scanned once.
_GRAPHQL_TEXT = r'"""(?:[^"\\]|\\.|"(?!""))*+(""")?|"(?:[^"\\\n]|\\.)*+(")?|(#)[^\n\r]*'


def graphql_facts(field: str) -> Iterator[str]:
    """What the field does. Other fields than `query` are only variables."""
    name, _, document = field.partition("=")
    if document.startswith("@"):  # It is read from a file.
        yield "mutates"
    if name != "query":
        return
    code = re.sub(
        _GRAPHQL_TEXT, lambda text: " " if text.lastindex else '"', document, flags=re.DOTALL
    )
    if re.search(r"\b(?:mutation|subscription)\b", code) or '"' in code:
        yield "mutates"
        if re.search(r"\b(?:delete|destroy|purge)\w*", code):
            yield "destroys"


_READERS = {
    "awk": awk_facts,
    "sed": sed_facts,
    "sql": sql_facts,
    "jq": jq_facts,
    "graphql": graphql_facts,
}
