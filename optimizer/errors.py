"""Every error that permopt raises on purpose."""


class PermoptError(Exception):
    """Bad input. The message names the cause and the fix; the command line exits with 2."""


class ShellSyntaxError(PermoptError):
    """Text that the shell parser refuses: malformed, unsupported, or past a limit."""


class CatalogError(PermoptError):
    """A mistake in a catalog or config file."""


class SettingsError(PermoptError):
    """A settings file that cannot be read or safely changed."""


class HistoryError(PermoptError):
    """A history that cannot be found or read."""


def is_utf16(content: bytes) -> bool:
    """Whether `content` is UTF-16, as Windows PowerShell writes it. Errors name this cause."""
    start = content[:2]
    return start in (b"\xff\xfe", b"\xfe\xff") or (len(start) == 2 and start.count(0) == 1)
