"""The few names of `typing` that the hook's path uses, at a fraction of the start-up time.

Type checkers see the real ones. Importing `typing`, and having it compile the annotations of each
named tuple, would take a sixth of every hook call.
"""

__all__ = ["TYPE_CHECKING", "Any", "NamedTuple", "NoReturn", "Protocol", "Self", "TypeVar"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NamedTuple, NoReturn, Protocol, Self, TypeVar
else:
    from collections import namedtuple

    class _NamedTupleType(type):
        """Turns a class body into a `collections.namedtuple` with that body's methods."""

        def __new__(cls, name, bases, body):
            if not bases:
                return super().__new__(cls, name, bases, body)
            fields = type(name, (), body).__annotations__
            defaults = [body.pop(field) for field in fields if field in body]
            made = namedtuple(name, fields, defaults=defaults, module=body["__module__"])
            for key, member in body.items():
                setattr(made, key, member)
            return made

    class NamedTuple(metaclass=_NamedTupleType):
        """Stands in for `typing.NamedTuple`."""

    def TypeVar(name, bound=None):  # noqa: N802
        """Stands in for a type variable that only annotations use."""
        return object

    Any = NoReturn = Protocol = Self = object
