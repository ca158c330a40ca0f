"""What a model folder can hold, besides arrays, frames and plain values."""

from annotationlib import Format
from collections.abc import Callable
from inspect import signature
from typing import Any, Self


class Part:
    """It is saved as the arguments of its constructor, and loaded by calling that again.

    So its class, and the names and meanings of those arguments, belong to the format of a model folder.
    """

    _given: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        part = super().__new__(cls)
        object.__setattr__(part, "_given", (args, kwargs))
        return part

    def saved(self) -> dict[str, Any]:
        args, kwargs = self._given
        return dict(zip(argument_names(type(self).__init__)[1:], args, strict=False)) | kwargs


def argument_names(function: Callable[..., object]) -> list[str]:
    """Its annotations are not evaluated: they may name what is imported only for type checkers."""
    return list(signature(function, annotation_format=Format.FORWARDREF).parameters)
