"""The command line: one thin click command per file, and here the process that runs them."""

import errno
import gc
import io
import os
import sys

from optimizer.parallel import collect_garbage_rarely


def main() -> None:
    """Run the command line. Trouble with the process's surroundings ends in a plain message."""
    collect_garbage_rarely()
    _prepare_streams()
    try:
        _run()
    except KeyboardInterrupt:
        _leave("\nStopped.", 130)
    except OSError as error:
        if _is_closed_pipe(error):
            _leave("", 1)
        from optimizer.secrets import printable

        _leave(f"Error: {printable(_described(error))}", 2)
    finally:
        gc.freeze()  # Spares the exit a last walk over all that was read.


def _run() -> None:
    # Importing click is most of the start, so Ctrl-C has to be caught by now.
    from optimizer.cli.group import permopt

    try:
        permopt(prog_name="permopt", windows_expand_args=False)
    finally:
        sys.stdout.flush()


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The caller closed it.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _is_closed_pipe(error: OSError) -> bool:
    """Whether the reader has left, as `head` does. Windows calls that an invalid argument."""
    is_invalid = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return is_invalid or isinstance(error, BrokenPipeError)


def _described(error: OSError) -> str:
    try:
        os.getcwd()
    except OSError:
        return "The current folder no longer exists. Go to another, then try again."
    return f"Could not use {error.filename or 'the input or output'}: {error.strerror or error}."


def _leave(message: str, code: int) -> None:
    # Python flushes stdout once more at exit, which would fail in the same way.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if message:
        print(message, file=sys.stderr)
    sys.exit(code)
