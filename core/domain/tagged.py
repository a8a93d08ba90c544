"""Lets a field that holds one of several dataclasses be stored as JSON."""

from functools import cache
from typing import Any, get_args

from pydantic import TypeAdapter
from pydantic_core import CoreSchema, core_schema


class Tagged:
    """In `Annotated[A | B, Tagged()]`, stores an `A` as `{"A": {its fields}}`.

    The classes' names become part of the stored format, so renaming one takes a migration.
    """

    def __get_pydantic_core_schema__(self, union: Any, _handler: Any) -> CoreSchema:
        kinds = {kind.__name__: kind for kind in get_args(union)}
        adapter = cache(lambda name: TypeAdapter(kinds[name]))

        def load(data: dict[str, object]) -> object:
            ((name, fields),) = data.items()
            return adapter(name).validate_python(fields)

        def dump(value: object) -> dict[str, object]:
            name = type(value).__name__
            return {name: adapter(name).dump_python(value, mode="json", exclude_defaults=True)}

        serialization = core_schema.plain_serializer_function_ser_schema(dump)
        return core_schema.no_info_plain_validator_function(load, serialization=serialization)
