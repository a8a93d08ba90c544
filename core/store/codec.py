"""Frozen dataclasses to JSON and back. Fields at their default are left out, so new ones need no migration."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def encode(value: object) -> bytes:
    return _adapter(type(value)).dump_json(value, exclude_defaults=True)


def decode(kind: type[T], data: bytes | str) -> T:
    value: T = _adapter(kind).validate_json(data)
    return value


def decode_list(kind: type[T], data: bytes) -> list[T]:
    values: list[T] = _adapter(list[kind]).validate_json(data)  # type: ignore[valid-type]
    return values
