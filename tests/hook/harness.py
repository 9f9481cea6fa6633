"""What the tests of the hook share."""

import json
import subprocess

from tests.support import run


def new_project(home, monkeypatch, name="my shop"):
    """A repository with a few files, made the current folder."""
    project = home / name
    (project / "src").mkdir(parents=True)
    for file in ("src/main.py", "README.md", ".env"):
        (project / file).write_text("text\n")
    subprocess.run(["git", "init", "-q", project], check=True)
    monkeypatch.chdir(project)
    for variable in ("PERMOPT_HOOK", "PERMOPT_ASK_AT", "PERMOPT_DENY_AT", "PI_CODING_AGENT_DIR"):
        monkeypatch.delenv(variable, raising=False)
    return project


def put(path, content):
    """Write text, or any other value as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def hook_cli(*arguments, **options):
    """Run `permopt hook` in this process."""
    return run("hook", *arguments, **options)


def event_for(command, cwd, **more):
    """The bytes that the client sends before a Bash call."""
    event = {"hook_event_name": "PreToolUse", "permission_mode": "default", "cwd": str(cwd)}
    event |= {"transcript_path": "/t.jsonl", "tool_use_id": "toolu_1"}
    event |= {"tool_name": "Bash", "tool_input": {"command": command}}
    return json.dumps(event | more).encode()


def decision_in(reply):
    """allow, ask or deny; None for silence."""
    return json.loads(reply or "{}").get("hookSpecificOutput", {}).get("permissionDecision")
