"""Small languages. Each module names the facts about a script that languages.toml grades."""

from __future__ import annotations

import re

from optimizer.catalog import Entry

_WITH_A_READER = ("awk", "graphql", "jq", "sed", "sql")
_ABOUT_THE_SOURCE = ("", "piped", "downloaded")


def facts_about(entry: Entry, script: str) -> set[str]:
    """What `script` does, in the language of `entry`."""
    language = entry.language
    if language in _WITH_A_READER:
        import importlib

        return set(importlib.import_module(f"{__name__}.{language}").facts(script))
    return {
        hazard.fact
        for hazard in entry.script_hazards
        if hazard.fact not in _ABOUT_THE_SOURCE and re.search(hazard.pattern, script)
    }
