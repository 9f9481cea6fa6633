"""Finds plainly destructive calls in inline Python, JavaScript, Ruby, Perl, PHP and their like.

This is a search and no parser, so it only ever raises a grade. A call that deletes files or starts
a program is graded as the shell command that does the same. conventions.toml names the calls.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from optimizer.catalog import Effect, Entry, Grade
from optimizer.risk.languages import sql_facts
from optimizer.risk.part import SegmentBuilder
from optimizer.risk.verdict import NEW_TEMPORARY_PATH, Finding

# A string that is not closed matches too, so that it is only scanned once.
_NOT_CODE = r"""(?sx)
    (?: \b[rbfu]{1,2} )? (?P<quote> "{3} | '{3} | ["'`] )
        (?P<text> (?: \\. | (?!(?P=quote)). )*+ ) (?P=quote)?
  | (?: %x | \bqx ) [({] (?P<command> [^(){}]*+ )
  | (?<!\S) (?: \# | //\s ) [^\n]*
  | \b s (?P<mark> [/|\#] ) (?: (?: \\. | (?!(?P=mark)). ){0,200}+ (?P=mark) ){2}
  | (?: ^ | (?<=[(~]) | (?<=[(~,=f]\ ) ) / (?: \\. | [^/\n] ){1,200}+ /
"""
_STRING = r"«(\d+)»"
_CALL = r"(?<![\w$])(?<!def )(?<!function )(?:(\w++)(?:\.|::|->))?(\$?\w++|\$)(?=!? ?(?:[(«]|glob))"
_LONGEST_CALL = 400
_UNKNOWN = "$unknown"
_DROPS_DATA = Finding(
    "code.drops-data",
    Grade.DESTRUCTIVE,
    (Effect.DESTRUCTIVE,),
    "the code drops or empties a table, a collection or a database",
    "take a backup first",
)


def read_code(part: SegmentBuilder, entry: Entry, script: str) -> None:
    """Report what `script` plainly destroys."""
    if "windows-shell" in entry.traits:
        from optimizer.risk.windows import take_harm_in_windows

        take_harm_in_windows(part, script)
        return
    names, lower = part.shell.catalog.conventions["code"], script.lower()
    if not any(hint in lower for hint in names["hints"].split()):
        return
    code = _Code(script, names)
    commands = list(code.commands())
    if entry.root.name in names["backticks"].split():
        commands += code.in_backticks
    for command in dict.fromkeys(commands):
        part.take_harm_in(command)
    if ":memory:" not in script and code.drops_data():
        part.findings.append(_DROPS_DATA)


def shell_word(text: str) -> str:
    """`text` as one word for the shell, in which globs, `~` and `$name` still count."""
    return re.sub(r"[^\w/*?~$.:=-]", r"\\\g<0>", text.replace("\n", " ")) or "''"


class _Code:
    """A script with its strings set aside, so that a mention in one is not taken for a call.

    `rmtree("data")  # old` is kept as `rmtree(«0»)`, with the strings `["data"]`.
    """

    def __init__(self, script: str, names: dict[str, str]) -> None:
        self._patterns = names
        self._names = {key: frozenset(words.split()) for key, words in names.items()}
        self._strings: list[str] = []
        self.in_backticks: list[str] = []
        self._text = re.sub(_NOT_CODE, self._set_aside, script.replace("«", " "))
        assignments = re.findall(r"(?<!\w)(\w++) ?=(?![=>~]) ?([^;\n]{1,200})", self._text)
        self._values: dict[str, str] = {}
        for name, value in assignments:
            self._values[name] = "unknown" if name in self._values else value
        self._calls = [call for call in re.finditer(_CALL, self._text) if call[1] != "pattern"]
        self._script = script

    def commands(self) -> Iterator[str]:
        """The shell commands that do what its calls do: `rm -r -- data` for `rmtree("data")`."""
        listed = self._listed()
        looped = set(re.findall(r"\bfor (\w+) in\b", self._text))
        for arguments in self._arguments_of("deletes_trees"):
            yield f"rm -r -- {listed if arguments[0] in looped else self._path(arguments[0])}"
        for arguments in self._arguments_of("overwrites_files"):
            yield f": > {self._path(arguments[0])}"
        for path, *mode in self._arguments_of("opens_files"):
            if "".join(self._strings_in("".join(mode[:1]))).startswith("w"):
                yield f": > {self._path(path)}"
        for arguments in self._arguments_of("deletes_files"):
            path = self._path(arguments[0])
            if "recursive" in "".join(arguments[1:]):
                yield f"rm -r -- {path}"
            else:
                yield f"rm -- {listed if path == _UNKNOWN else path}"
        for arguments in self._arguments_of("runs_programs"):
            pieces = self._resolved(",".join(arguments)).split(",")
            words = [piece for piece in pieces if not re.search(r"[=:{]", piece)]
            if len(words) == 1:
                yield " ".join([*self._strings_in(words[0])[:1], self._appended(words[0])])
            else:
                yield " ".join(map(self._path, words))

    def drops_data(self) -> bool:
        """Whether it empties a table or a database, through a library or in SQL."""
        statements = [
            statement
            for arguments in self._arguments_of("runs_sql")
            for statement in self._strings_in(self._resolved(arguments[0]))[:1]
            if re.match(
                r"(?i)\s*(?:drop|truncate|delete|update|alter|begin|pragma|set)\s", statement
            )
        ]
        is_in_sql = any("destroys" in sql_facts(statement) for statement in statements)
        return is_in_sql or re.search(self._patterns["drops_data"], self._text) is not None

    def _set_aside(self, match: re.Match[str]) -> str:
        if match["command"]:
            self.in_backticks.append(match["command"])
        if not match["quote"]:
            return " pattern" if match[0][-1] == "/" else " "
        self._strings.append(re.sub(r"""\\(["'])""", r"\1", match["text"]))
        if match["quote"] == "`":
            self.in_backticks.append(self._strings[-1])
        return f"«{len(self._strings) - 1}»"

    def _arguments_of(self, key: str) -> Iterator[list[str]]:
        """The arguments of each call listed under `key`. `Path(«0»).unlink()` has its receiver."""
        pairs = (name.rpartition(":") for name in self._names[key])
        names = {name for module, _, name in pairs if module in self._script}
        for call in self._calls:
            if names.isdisjoint((call[2], f"{call[1]}.{call[2]}")):
                continue
            arguments = _split(self._text[call.end(2) : call.end(2) + _LONGEST_CALL].lstrip("! "))
            if re.match(r"$|\w+=", arguments[0]) or call[2] in self._names["methods_of_paths"]:
                before = self._text[max(call.start() - 20, 0) : call.start()]
                receiver = re.search(rf"\({_STRING}\)\.$", before)
                arguments = [call[1] or (receiver[0] if receiver else "")]
            yield arguments

    def _resolved(self, expression: str) -> str:
        """`expression`, with each variable that is set once replaced by its value."""
        for _ in range(2):
            expression = re.sub(
                r"(?<![\w.«])\w++(?![.(=:])",
                lambda name: self._values.get(name[0], name[0]),
                expression[:_LONGEST_CALL],
            )
        return expression

    def _path(self, expression: str) -> str:
        """`os.path.join(«0», «1»)` as a shell word such as `data/old`."""
        expression = self._resolved(expression)
        called = set(re.findall(r"[A-Za-z_]\w*", expression))
        strings = [s for s in self._strings_in(expression) if s not in self._names["builds_paths"]]
        # As in f"{folder}/x" and `${folder}/x`.
        if inserted := re.match(r"[$#]?\{(\w+)\}", "".join(strings[:1])):
            start = self._resolved(inserted[1])
            called.update(re.findall(r"[A-Za-z_]\w*", start))
            strings[:1] = ["/".join(self._strings_in(start)) + strings[0][inserted.end() :]]
        if not called.isdisjoint(self._names["temporary"]):
            return NEW_TEMPORARY_PATH
        if not strings or not called <= self._names["builds_paths"]:
            return _UNKNOWN
        return shell_word("/".join(strings))

    def _appended(self, expression: str) -> str:
        """What is added to the first string, as in `"rm -rf " + folder`."""
        added = expression.partition("»")[2].strip(" +.)]")
        return self._path(added) if added else ""

    def _listed(self) -> str:
        """The files of a folder that the script lists, which a call then deletes one by one."""
        for arguments in self._arguments_of("lists_files"):
            path = self._path(arguments[0]).replace(_UNKNOWN, ".")
            if "*" not in path:
                return f"{path}/*"
            return path if "/" in path else f"**/{path}"
        return _UNKNOWN

    def _strings_in(self, expression: str) -> list[str]:
        return [self._strings[int(number)] for number in re.findall(_STRING, expression)]


def _split(text: str) -> list[str]:
    """The arguments that `text` starts with: `(a, f(b, c)) + d` gives `a` and `f(b, c)`."""
    arguments, depth = [""], 0
    for character in text.removeprefix("("):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0 or (character in ";\n" and not text.startswith("(")):
            break
        if character == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += character
    return [argument.strip() for argument in arguments]
