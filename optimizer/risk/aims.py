"""Checks that are aimed at production, at another host or at a file of secrets."""

from __future__ import annotations

import re
from collections.abc import Iterator

from optimizer.catalog import Effect, Grade
from optimizer.catalog.options import Invocation
from optimizer.risk.part import SegmentBuilder
from optimizer.risk.state import HOST, PRODUCTION, SECRETS, STAGING
from optimizer.risk.verdict import Finding, FindingKind
from optimizer.workspace.places import Place, is_secret_name

_LOCAL_HOST = r"localhost|.*\.(?:localhost|test)|127\.[\d.]+|0\.0\.0\.0|\[::1?\]|host\.docker\.\w+"
_NAMES_A_HOST = ("host", "hostname", "server", "addr", "address", "endpoint", "domain")


def aim_of(name: str, value: str) -> str:
    """What a variable or an option points a check at, if that is not this machine.

    `NODE_ENV` and `production` give production. `--db-host` and `db.example.com` give another host.
    """
    lower = value.lower()
    if " " in lower:
        return ""
    if "prod" in lower or "live" in lower or "stag" in lower:
        words = re.split(r"[^a-z]+", lower if "://" in lower else lower.rpartition("/")[2])
        if "prod" in words or "production" in words or lower == "live":
            return PRODUCTION
        if "staging" in words or lower == "stage":
            return STAGING
    if "://" in lower:
        host = re.split(r"[/?#]", lower.partition("://")[2])[0].rpartition("@")[2]
    else:
        host = lower if name.lower().endswith(_NAMES_A_HOST) else ""
    # A name with no dot is a container next to the tests, such as `db`.
    if "." in host and not re.fullmatch(rf"(?:{_LOCAL_HOST})(?::\S*)?", host):
        return HOST
    return SECRETS if is_secret_name(lower) and not _is_for_tests(lower) else ""


def aimed_at(aim: str) -> Finding:
    """The finding for a check with that aim. Tests empty the database that they are given."""
    grade = Grade.DESTRUCTIVE if aim == PRODUCTION else Grade.REVIEW
    effect = Effect.READ_LOCAL if aim == SECRETS else Effect.NETWORK
    safer = "point it at a local or test environment"
    return Finding(
        "check.aim", grade, (effect,), f"is aimed at {aim}", safer, kind=FindingKind.VALUE
    )


def grade_aim(part: SegmentBuilder, invocation: Invocation) -> None:
    """Grade what a check is aimed at, by its own arguments and by what it inherits."""
    aims = {*aims_in(part, invocation), part.aim}
    if "builds" in invocation.entry.traits:
        # A build may be for production, and only quotes the secrets that it is given as input.
        aims = {*aims_in(part, invocation)} - {PRODUCTION, STAGING}
    if aim := next((each for each in (PRODUCTION, STAGING, HOST, SECRETS) if each in aims), ""):
        part.findings.append(aimed_at(aim))


def aims_in(part: SegmentBuilder, invocation: Invocation) -> Iterator[str]:
    """The aim of each option and operand; mostly none."""
    arguments, filters = invocation.arguments, part.shell.catalog.conventions["checks"]["filters"]
    for option in invocation.options:
        value = option.value
        if value is None and option.role == "unknown" and len(option.name) > 2:
            value = "".join(arguments[option.position + 1 : option.position + 2])
            value = "" if re.search(r"(?i)(?:^|[/_.])(?:tests?|spec)[/_.]", value) else value
        if option.name in ("--prod", "--production", "--live", "--staging"):
            value = option.name[2:]
        if value and option.name not in filters.split():
            yield aim_of(option.name, value)
    for operand in invocation.operands:
        name, equals, value = operand.partition("=")
        if equals or "://" in operand:
            yield aim_of(name, value if name.isidentifier() else operand)
        elif not _is_for_tests(operand) and all(
            Place.SECRET in found.places for found in part.locate("name", operand)
        ):
            yield SECRETS


def _is_for_tests(path: str) -> bool:
    return path.endswith((".env.test", ".env.testing", ".env.ci", ".env.e2e", "test.env"))
