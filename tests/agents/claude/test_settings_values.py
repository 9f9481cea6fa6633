"""Each case is the verdict of client 2.1.358."""

import pytest

from optimizer.agents.claude.settings_values import bad_values

RUN = {"type": "command", "command": "true"}


def gate(handler, **more):
    return {"hooks": {"PreToolUse": [{"hooks": [handler], **more}]}}


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        ([], ()),
        ({"permissions": None}, ("permissions",)),
        ({"permissions": {"ask": None}}, ("permissions", "ask")),
        ({"permissions": {"defaultMode": "delegate"}}, ("permissions", "defaultMode")),
        ({"permissions": {"disableAutoMode": True}}, ("permissions", "disableAutoMode")),
        (
            {"permissions": {"additionalDirectories": [3]}},
            ("permissions", "additionalDirectories", 0),
        ),
        ({"model": None}, ("model",)),
        *(({"cleanupPeriodDays": n}, ("cleanupPeriodDays",)) for n in (0, 1.5, "3", True)),
        ({"env": []}, ("env",)),
        ({"includeCoAuthoredBy": "false"}, ("includeCoAuthoredBy",)),
        ({"statusLine": {"command": "x"}}, ("statusLine",)),
        ({"sandbox": {"enabled": "x"}}, ("sandbox", "enabled")),
        ({"enabledPlugins": {"a@b": "x"}}, ("enabledPlugins", "a@b")),
        ({"hooks": [{"hooks": [RUN]}]}, ("hooks",)),
        ({"PreToolUse": [{"hooks": [RUN]}]}, ("PreToolUse",)),
        ({"hooks": {"PreToolUse": {}}}, ("hooks", "PreToolUse")),
        ({"hooks": {"PermissionRequest": [3]}}, ("hooks", "PermissionRequest", 0)),
        (gate(RUN, matcher=None), ("hooks", "PreToolUse", 0, "matcher")),
        (gate({"type": "command"}), ("hooks", "PreToolUse", 0, "hooks", 0)),
        (gate({**RUN, "timeout": 0}), ("hooks", "PreToolUse", 0, "hooks", 0, "timeout")),
    ],
)
def test_refused(data, keys):
    assert list(bad_values(data)) == [keys]


@pytest.mark.parametrize(
    "data",
    [
        {"permissions": {"ask": [3, None], "defaultMode": "manual", "unknown": None}},
        {"model": "", "cleanupPeriodDays": 3.0, "env": {"A": None}, "theme": 3},
        {"statusLine": RUN, "attribution": False, "enabledPlugins": {"a@b": []}},
        *({"hooks": value} for value in ([], None, "x", {"Stop": {}}, {"PreToolUse": None})),
        gate({**RUN, "timeout": 0.5}, matcher="Bash"),
        gate({"type": "agent", "prompt": "x"}),
    ],
)
def test_accepted(data):
    assert bad_values(data) == {}
