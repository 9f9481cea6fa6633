"""The process that an agent starts for each call: one JSON event in, at most one reply out."""

import gc
import os
import sys


def main() -> None:
    """Answer the event on stdin and end the process with 0. Installed entries call this by name."""
    gc.disable()  # The process is over before any garbage could matter.
    try:
        sys.stdout.write(reply_to(sys.stdin.buffer.read(), sys.argv[1:]))
        sys.stdout.flush()
    finally:
        # After any error too, as silence leaves the call to the agent. Skips a slow teardown.
        os._exit(0)


def reply_to(payload: bytes, words: list[str]) -> str:
    """What to print for one event, given the hook's arguments. Empty where it has no opinion."""
    import json

    from optimizer.gate.options import HookOptions

    options = HookOptions(words)
    if options.agent == "pi":
        from optimizer.agents.pi.hook import answer
    else:
        from optimizer.agents.claude.hook import answer

    reply = answer(json.loads(payload), options)
    return json.dumps(reply) if reply else ""
