"""What the hooks of all agents share: the catalog to grade by, and the wording of a reason."""

from __future__ import annotations

from optimizer.catalog import Catalog
from optimizer.errors import CatalogError
from optimizer.risk import Finding, Segment

_LONGEST_PART = 120
_LONGEST_REASON = 240


def usable_catalog(root: str) -> tuple[Catalog, CatalogError | None]:
    """The catalog without any config file that is broken, and what is wrong with that."""
    fault = None
    for project in (root, None):
        try:
            return Catalog.in_force(project), fault
        except CatalogError as error:
            fault = error
    return Catalog.builtin(), fault


def reason_for(segment: Segment, finding: Finding, command: str) -> str:
    """Names the part, its harm and a safer way, with every secret of `command` masked."""
    from optimizer.redact import MASK, secrets_in

    part, harm = segment.text, finding.reason
    for secret in sorted(secrets_in(command), key=len, reverse=True):
        part, harm = part.replace(secret, MASK), harm.replace(secret, MASK)
    part, harm = shown(part, _LONGEST_PART), shown(harm, _LONGEST_REASON)
    reason = f"`{part}` is graded {finding.grade}: {harm}."
    return f"{reason} Safer: {shown(finding.safer)}." if finding.safer else reason


def shown(text: str, limit: int = _LONGEST_REASON) -> str:
    """`text` masked, printable and at most `limit` characters long."""
    from optimizer.redact import printable

    text = printable(text)
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
