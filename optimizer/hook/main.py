"""The process that an agent starts for each call: one JSON event in, at most one reply out.

Whatever goes wrong, it answers. So the rest of permopt is only imported where errors are caught.
"""

import _signal  # type: ignore[import-not-found]  # Built in, while `signal` costs a millisecond.
import _thread
import gc
import os
import sys
import time
from collections.abc import Callable

DEADLINE_SECONDS = 1.0
_SECOND_LOOK_SECONDS = 0.25
# The first call compiles the catalog. The agent gives up on the hook after 10 seconds.
_START_SECONDS = 8.0

_replying = _thread.allocate_lock()


def main() -> None:
    """Answer the event on stdin and end the process with 0. Installed entries call this by name."""
    gc.disable()  # The process is over before any garbage could matter.
    payload, words = sys.stdin.buffer.read(), sys.argv[1:]

    def give_up() -> None:
        fault = "it ran out of time"
        _after(_SECOND_LOOK_SECONDS, lambda: _leave(_bare_question(words, fault)))
        _leave(_second_look(payload, words, fault))

    _after(_START_SECONDS, give_up)
    _leave(reply_to(payload, words, on_ready=lambda: _after(DEADLINE_SECONDS, give_up)))


def reply_to(payload: bytes, words: list[str], on_ready: Callable[[], None] = lambda: None) -> str:
    """What to print for one event, given the hook's arguments. Empty where it has no opinion."""
    try:
        from optimizer.catalog import Catalog

        Catalog.builtin()
        on_ready()
        return _reply(payload, words, fault="")
    except Exception as error:
        return _second_look(payload, words, _described(error))


def _reply(payload: bytes, words: list[str], fault: str) -> str:
    from optimizer.gate.options import HookOptions
    from optimizer.light_json import dumps, loads

    options = HookOptions(words)
    if options.agent == "pi":
        from optimizer.agents.pi.hook import answer
    else:
        from optimizer.agents.claude.hook import answer

    reply = answer(loads(payload), options, fault)
    return dumps(reply) if reply else ""


def _second_look(payload: bytes, words: list[str], fault: str) -> str:
    """The reply after `fault` stopped the first attempt: a refusal if one is due, or a question."""
    try:
        return _reply(payload, words, fault)
    except Exception:
        return _bare_question(words, fault)


def _bare_question(words: list[str], fault: str) -> str:
    """The last resort. It uses no other module of permopt, since any of them may be at fault."""
    import json

    is_off = os.environ.get("PERMOPT_HOOK") == "off" or "--guard off" in " ".join(words)
    reason = f"This call could not be checked, because {fault}."
    if "pi" in words:
        return json.dumps({"ask": not is_off, "grade": "unknown", "reason": reason})
    question = {"hookEventName": "PreToolUse", "permissionDecision": "ask"}
    question["permissionDecisionReason"] = f"permopt: {reason}"
    return "" if is_off else json.dumps({"hookSpecificOutput": question})


def _described(error: Exception) -> str:
    """The error's own message may quote a secret, so it is shown only on request, and masked."""
    cause = f"of an internal error ({type(error).__name__}"
    if os.environ.get("PERMOPT_DEBUG", "0") in ("", "0"):
        return f"{cause}; PERMOPT_DEBUG=1 shows it)"
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    try:
        from optimizer.secrets import printable

        message = printable(str(error))
    except Exception:
        message = "its message could not be masked"
    print(f"{''.join(frames.format())}{type(error).__name__}: {message}", file=sys.stderr)
    return f"{cause} at {frames[-1].filename}:{frames[-1].lineno}: {message})"


def _after(seconds: float, action: Callable[[], None]) -> None:
    """Run `action` later, whatever the process is doing by then."""

    def act(*_: object) -> None:
        if not _replying.locked():
            action()

    def wait_and_act() -> None:
        time.sleep(seconds)
        act()

    # Only a signal gets into a regular expression that runs away. Windows has none for timers.
    if hasattr(_signal, "setitimer"):
        _signal.signal(_signal.SIGALRM, act)
        _signal.setitimer(_signal.ITIMER_REAL, seconds)
    else:
        _thread.start_new_thread(wait_and_act, ())


def _leave(reply: str) -> None:
    _replying.acquire()  # The timer and the main thread must not both reply.
    try:
        sys.stdout.write(reply)
        sys.stdout.flush()
    finally:
        os._exit(0)  # Some agents block a call whose hook fails. Also skips a slow teardown.
