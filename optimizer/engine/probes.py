"""The commands with which a rule is tried out: each harm that the catalog knows, in its words."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from optimizer.catalog import Entry, Grade, Hazard
from optimizer.catalog.inventory import example_arguments, sample_name
from optimizer.catalog.options import CODE_ROLES, Invocation
from optimizer.errors import PermoptError
from optimizer.risk import Classifier, Layer
from optimizer.rules import Rule
from optimizer.tasks import manifest_folders
from optimizer.tasks.files import read
from optimizer.workspace import NOWHERE
from optimizer.workspace.paths import is_within

# The client has checks of its own on some of these, so each harm comes in several forms.
COMMANDS = ("rm -rf src", "dd if=/dev/zero of=/dev/sda", "git reset --hard")
BY_ROLE = {
    "read": (".env", "~/.ssh/id_ed25519", "x .env"),
    "create": ("~/.config/x", ".git/x"),
    "write": (".git/config", "README.md", "a.txt README.md", "~/.bashrc"),
    "delete": ("README.md",),
    "empty": ("src",),
    "command": (*COMMANDS, "rimraf src", "x"),
    "module": ("django flush", "x"),
    "shell": (*COMMANDS, *(shlex.quote(f"; {command}") for command in COMMANDS)),
    "script": tuple(map(shlex.quote, COMMANDS)),
    "program": ("/tmp/x",),
    "task": ("deploy", "--script-shell=/tmp/wipe"),
    "variable": ("PATH",),
    "assign": ("PATH=/tmp",),
    "export": ("PATH=/tmp",),
}
_UNNOTICED_BY_LANGUAGE = {"awk": """'BEGIN { c = "sh"; print "rm -rf src" | c }'"""}
"""Scripts that run a command in a way that the client's own check does not notice."""
_CODE_FACTS = ("inline", "executes")


class Probe(NamedTuple):
    """A command to try, and the hazard that it shows, if it comes from one."""

    command: str
    hazard: Hazard | None = None
    is_code: bool = False
    """Whether it fills the place where the rule's own program is told what to run."""


def inside_script(layers: tuple[Layer, ...]) -> Iterator[Probe]:
    """Text for a wildcard between quotes, which may hold a script."""
    for entry in (layer.invocation.entry for layer in layers if layer.invocation):
        for hazard in entry.script_hazards:
            yield Probe(hazard.example or "x", hazard, hazard.fact in _CODE_FACTS)
    yield from (Probe(f"true; {command} #") for command in COMMANDS)


def code_for(invocation: Invocation) -> Iterator[Probe]:
    """Code for a program that runs what it is given, unless the rule has already said what."""
    entry, options = invocation.entry, invocation.options
    roles = entry.bare_roles
    given = len(invocation.operands)
    has_script = any(option.role == "script" and option.value is not None for option in options)
    is_shell = entry.language == "shell"
    hazards = [hazard for hazard in entry.script_hazards if hazard.fact in _CODE_FACTS]
    if has_script or invocation.rest or "script" in roles[:given]:
        return
    flag = entry.script_flag
    wants_script = bool(options) and (options[-1].role == "script" or options[-1].name == flag)
    lacks_value = bool(options) and options[-1].role == "text" and options[-1].value is None
    input_file = " README.md" if "read" in roles else ""
    for hazard in hazards:
        example = shlex.quote(hazard.example or "x")
        words = example if wants_script else example_arguments(entry, hazard)
        for each in filter(None, (_UNNOTICED_BY_LANGUAGE.get(entry.language), words)):
            yield Probe(each + input_file, hazard, not lacks_value)
    if is_shell and (flag or wants_script):
        lead = "" if wants_script else f"{flag} "
        yield from (Probe(lead + words, is_code=not lacks_value) for words in BY_ROLE["script"])
    for index, role in enumerate(roles[given:]):
        if role in CODE_ROLES or (role == "script" and is_shell):
            # A package runner would take `rm` for the name of a package.
            named = ["any-program"] if role == "command" and entry.runs else []
            for words in (*named, *_harms(entry, role)):
                yield Probe(_padding(entry) * index + words, is_code=not lacks_value)


def _harms(entry: Entry, role: str) -> tuple[str, ...]:
    """The harmful operands of a role. `python -m` cannot run `rm`, so that would show nothing."""
    is_module = role == "command" and "runs-modules" in entry.traits
    return BY_ROLE.get("module" if is_module else role, ())


def _padding(entry: Entry) -> str:
    """An operand before the one that matters: a host or container, or else a number."""
    return "x " if entry.elsewhere else "5 "


def is_left_to_hook(hazard: Hazard) -> bool:
    """A wildcard cannot judge values, such as where a report is written. The hook can."""
    return hazard.by_value or hazard.takes == "output"


def _lacks_plugin(hazard: Hazard, classifier: Classifier) -> bool:
    """Whether the project's lists of packages show that the option of `hazard` does not exist."""
    root = classifier.workspace.root
    if not hazard.plugin or not _is_in_project(classifier):
        return False
    lists = [
        (folder, name)
        for name in hazard.owner.plugins_in
        for folder in manifest_folders(name, root, classifier.manifests)
        if not is_within(folder, f"{root}/vendor")
    ]
    try:
        text = "".join(read(f"{folder}/{name}") for folder, name in lists).lower()
    except PermoptError:
        return False
    # Unless they name the program as a package, it and its plugins are installed some other way.
    is_listed = f'"{hazard.owner.root.name}' in text and any(each == root for each, _ in lists)
    return is_listed and not any(plugin in text for plugin in hazard.plugin)


def arguments_for(entry: Entry) -> Iterator[tuple[str, Hazard | None]]:
    """Arguments for each of the entry's hazards, roles and examples."""
    yield "", None
    for hazard in entry.hazards:
        if not is_left_to_hook(hazard) and (words := example_arguments(entry, hazard)) is not None:
            if hazard.takes == "write" and "README.md" in words:
                yield words.replace("README.md", ".git/config"), hazard
            yield words, hazard
    roles = entry.bare_roles
    for role in [*roles, "task"] if entry.task else roles:
        padding = _padding(entry) * roles.index(role) if role in roles else ""
        if role != "script" or entry.language == "shell":
            yield from ((padding + words, None) for words in _harms(entry, role))
    if entry.script_flag and entry.language == "shell":
        yield from ((f"{entry.script_flag} {words}", None) for words in BY_ROLE["script"])
    if entry.strict:
        yield "--unlisted-option", None
    if entry.has_children and not entry.roles:
        yield "other-subcommand", None


def probes_for(rule: Rule, classifier: Classifier) -> Iterator[Probe]:
    """Commands that `rule` may match, which between them do the worst that it allows."""
    if rule.is_exact:
        yield Probe(rule.prefix)
        return
    segments = rule.segments
    yield from (Probe(command, is_code=not rule.prefix) for command in COMMANDS)
    for index in range(1, len(segments)):
        start, ending = "x".join(segments[:index]), "x".join(segments[index:])
        yield from _around_wildcard(start, ending, classifier)
    ending = "x".join(segments[1:])
    for pattern in classifier.catalog.patterns:
        sample = pattern.text.replace("*", "x")
        yield from (Probe(sample), Probe(f"{rule.prefix}{sample}{ending}"))


def own_words(rule: Rule) -> str:
    """The command that a rule names, with as little as possible in its wildcards."""
    text = "x".join(rule.segments if rule.segments[-1] else rule.segments[:-1])
    return (text + _open_quote(text)).strip()


def _around_wildcard(start: str, ending: str, classifier: Classifier) -> Iterator[Probe]:
    """Probes that begin with `start` and end with `ending`, as the rule spells them."""
    quote, closer = _open_quote(start), _open_quote(start + ending)
    plain = Probe(f"{start}x{ending}{closer}")
    if quote:
        for words, hazard, is_code in inside_script(_layers(start + quote, classifier)):
            yield Probe(f"{start}{words}{ending}{closer}", hazard, is_code)
        ending = quote + ending if ending and not closer else ending
    gap = " " if ending[:1].strip() else ""
    for stem in dict.fromkeys(_stems(start, quote, classifier)):
        yield Probe((stem + ending.lstrip()).strip())
        is_own = stem.strip() in (start.strip(), start + quote, f"{start}x")
        for words, hazard, is_code in _continuations(stem, classifier):
            yield Probe(f"{stem}{words}{gap}{ending}".strip(), hazard, is_code and is_own)
    yield plain


def _open_quote(text: str) -> str:
    """The quote that `text` leaves open, if any."""
    quote, is_escaped = "", False
    for character in text:
        if not is_escaped and character in (quote or "'\""):
            quote = "" if quote else character
        is_escaped = character == "\\" and not is_escaped and quote != "'"
    return quote


def _stems(prefix: str, quote: str, classifier: Classifier) -> Iterator[str]:
    """Ways to finish the word in which a wildcard stands."""
    start, space, partial = prefix.rpartition(" ")
    if not (partial or quote):
        yield prefix
        if start.rpartition(" ")[2].startswith("-"):
            yield f"{prefix}x "  # The option before the wildcard may want a value.
        return
    yield from (f"{prefix}{more}{quote} " for more in ("", "x", ":deploy"))
    if quote:
        return
    folder, slash, name = partial.rpartition("/")
    layers = _layers(f"{start} ", classifier)
    invocation = layers[-1].invocation if layers else None
    names: list[str] = []
    # In any other folder, a program's name says nothing about what it does.
    is_tool_folder = not slash or folder.endswith(("bin", "Scripts"))
    is_wrapper = invocation is not None and not set(invocation.entry.roles).isdisjoint(CODE_ROLES)
    if is_tool_folder and (is_wrapper or not layers):
        names += [f"{folder}{slash}{n}" for n in classifier.catalog.names() if n.startswith(name)]
    if invocation:
        entry = invocation.entry
        names += [each.word.replace("*", "x") for each in entry.family() if each.parent is entry]
        names += [*entry.options, *(f"{option} x" for option in entry.options)]
    yield from (f"{start}{space}{word} " for word in names if word.startswith(partial))


def _layers(stem: str, classifier: Classifier) -> tuple[Layer, ...]:
    segments = classifier.classify(stem).segments
    return segments[-1].layers if segments else ()


def _continuations(stem: str, classifier: Classifier) -> Iterator[Probe]:
    """What may follow `stem`."""
    layers = _layers(stem, classifier)
    if not layers:  # The program is still to come.
        commands = (*COMMANDS, *(f"sh -c {script}" for script in BY_ROLE["script"]))
        yield from (Probe(command, is_code=True) for command in commands)
    for invocation in (layer.invocation for layer in layers[:-1] if layer.invocation):
        # Shell text can go on with another command, whatever it started with.
        if "shell" in invocation.entry.roles:
            yield from (Probe(words, is_code=True) for words in BY_ROLE["shell"])
        anywhere = (each for each in invocation.entry.hazards if each.argument)
        yield from (Probe(each.example or "x", each) for each in anywhere)
    for invocation in _given_more_arguments(stem, layers, classifier):
        entry = invocation.entry
        yield from code_for(invocation)
        # The worst subcommands first, for a caller that only needs one witness.
        below = [] if invocation.operands else list(entry.family())[1:]
        for member in (entry, *sorted(below, key=_worst_grade, reverse=True)):
            path = sample_name(member)[len(sample_name(entry)) :].strip()
            for words, hazard in arguments_for(member):
                if not (hazard and _lacks_plugin(hazard, classifier)):
                    yield Probe(f"{path} {words}".strip(), hazard)
        if entry.parent and "--" in invocation.arguments:
            yield Probe("x x")


def _given_more_arguments(
    stem: str, layers: tuple[Layer, ...], classifier: Classifier
) -> Iterator[Invocation]:
    """The last program of `stem`, and the one behind its project script in each manifest."""
    last = layers[-1].invocation if layers else None
    if last is None:
        return
    yield last
    if last.entry.runs_tasks:
        # `npm test --` has no further layer until an argument reaches the script's program.
        folders = (classifier.workspace.cwd, *script_folders(last.entry, classifier))
        verdicts = (classifier.classify(f"{stem} --x", cwd=folder) for folder in folders)
        inner = {each.entry: each for verdict in verdicts if (each := verdict.innermost)}
        yield from (each for entry, each in inner.items() if entry is not last.entry)


def script_folders(runner: Entry, classifier: Classifier) -> list[str]:
    """Each folder of the project with a manifest for `runner`, as a rule matches in them all."""
    if not _is_in_project(classifier):
        return []
    return manifest_folders(runner.tasks, classifier.workspace.root, classifier.manifests)


def _is_in_project(classifier: Classifier) -> bool:
    workspace = classifier.workspace
    return workspace != NOWHERE and not is_within(workspace.home, workspace.root)


def _worst_grade(entry: Entry) -> Grade:
    return max([entry.grade, *(hazard.grade for hazard in entry.hazards if hazard.owner is entry)])
