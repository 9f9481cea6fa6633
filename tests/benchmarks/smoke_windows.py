"""Try the installed permopt as a Windows user would, in a throwaway home. Exits 1 on any fault.

Commands are only sent to permopt as text. `.ci/smoke-wine` runs this on Linux.
"""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from optimizer.agents.claude.hook_entry import launch_of

PERMOPT = [sys.executable, "-I", "-m", "optimizer"]
DEMO = [str(Path(__file__).resolve().parents[2] / "fixtures/demo"), "--days", "0"]


def permopt(*arguments, cwd=None):
    """What permopt prints, errors included."""
    streams = {"input": b"", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run([*PERMOPT, *arguments], cwd=cwd, **streams)
    return done.stdout.decode(errors="replace")


def decision(command, tool="Bash"):
    """What the installed hook answers, if the client would start it for this tool."""
    (group,) = json.loads((Path.home() / ".claude/settings.json").read_bytes())["hooks"][
        "PreToolUse"
    ]
    if not re.fullmatch(group["matcher"], tool):
        return None
    event = {"hook_event_name": "PreToolUse", "permission_mode": "default", "cwd": os.getcwd()}
    event |= {"transcript_path": "", "tool_use_id": "toolu_1"}
    event |= {"tool_name": tool, "tool_input": {"command": command}}
    argv = launch_of(group["hooks"][0]).argv
    reply = subprocess.run(argv, input=json.dumps(event).encode(), capture_output=True).stdout
    return json.loads(reply)["hookSpecificOutput"]["permissionDecision"] if reply else None


def write_history(tool, command):
    """Five sessions in the current folder, each with one call."""
    folder = Path.home() / ".claude/projects/shop"
    folder.mkdir(parents=True, exist_ok=True)
    for name in (f"{tool}{number}" for number in range(5)):
        use = {"type": "tool_use", "id": name, "name": tool, "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": name, "content": "done"}
        common = {"sessionId": name, "cwd": os.getcwd(), "timestamp": "2026-01-01T00:00:00Z"}
        with (folder / f"{name}.jsonl").open("w") as file:
            for role, block in (("assistant", use), ("user", result)):
                print(
                    json.dumps(common | {"type": role, "message": {"content": [block]}}), file=file
                )


def errors_with_closed_pipe():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*PERMOPT, *DEMO], **pipes) as process:
        process.stdout.close()
        return process.stderr.read()


def checks():
    """Each claim, and whether it holds. The current folder is a repository."""
    yield "the report finds rules", "Bash(" in permopt(*DEMO)
    yield "arguments are not expanded", "echo $TOKEN" in permopt("classify", "echo $TOKEN")
    yield "a closed pipe is no error", not errors_with_closed_pipe()

    write_history("Bash", "cargo check")
    local = Path(".claude/settings.local.json")
    permopt("--days", "0", "--apply", "--yes")
    yield "--apply adds a rule", local.exists() and "cargo check" in local.read_text()
    yield (
        "explain sees the rule",
        json.loads(permopt("explain", "--json", "cargo check"))["decision"] == "allow",
    )
    permopt("undo", "--yes")
    yield "undo takes it back", not local.exists()

    permopt("hook", "install", "--yes")
    yield "the hook passes its self-test", json.loads(permopt("hook", "status", "--json"))["ok"]
    yield "the hook approves a project file", decision("cat 'README.md'") == "allow"
    for path in (r"\\localhost\share\f", r"\users\x"):
        yield f"the hook does not approve {path}", decision(f"cat '{path}'") != "allow"
    yield "the hook refuses rm -rf D:/", decision("rm -rf D:/") == "deny"

    wipe = decision("Remove-Item -Recurse -Force C:\\", "PowerShell")
    yield "the guard stops destructive PowerShell", wipe in ("ask", "deny")
    yield "hook status speaks of PowerShell", "PowerShell" in permopt("hook", "status")
    write_history("PowerShell", "Get-ChildItem")
    yield "the report speaks of PowerShell", "PowerShell" in permopt("--days", "0")

    permopt("hook", "install", "--scope", "project", "--yes", cwd="src")
    yield "from a subfolder, install writes there", ("src" / local).exists()


def main():
    if os.name != "nt":
        sys.exit("This needs Windows. On Linux, run .ci/smoke-wine.")
    # Not under the temporary folder, which permopt treats as scratch space.
    with tempfile.TemporaryDirectory(dir=Path.home(), ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        for name in [name for name in os.environ if name.startswith(("XDG_", "CLAUDE_", "PI_"))]:
            del os.environ[name]
        os.environ.update(HOME=folder, USERPROFILE=folder, TOKEN="expanded")
        for name in (".git", "src"):
            (home / "shop" / name).mkdir(parents=True)
        (home / "shop/README.md").write_text("text\n")
        with contextlib.chdir(home / "shop"):
            results = dict(checks())
    for claim, holds in results.items():
        print("ok  " if holds else "FAIL", claim)
    return int(not all(results.values()))


if __name__ == "__main__":
    sys.exit(main())
