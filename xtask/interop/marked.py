"""Instances of an SDK's types, with a marker of its own in each string."""

import functools
import itertools
import types
import typing

import pydantic
import typing_extensions as hints

WRAPPERS = (hints.Annotated, hints.Required, hints.NotRequired)
_numbers = itertools.count()


@functools.cache
def members(kind):
    """The members of a model or a typed dictionary, as they are spelled in JSON."""
    if isinstance(kind, type) and issubclass(kind, pydantic.BaseModel):
        kind.model_rebuild()
        return {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    return hints.get_type_hints(kind) if hints.is_typeddict(kind) else None


def shapes(kind, outer=()):
    """Values of `kind` in which each choice of each union occurs. `str` stands for a string."""
    origin, arguments = hints.get_origin(kind), hints.get_args(kind)
    if origin is None and hasattr(kind, "__value__"):
        return shapes(kind.__value__, outer)
    if origin in WRAPPERS:
        return shapes(arguments[0], outer)
    if origin in (typing.Literal, hints.Literal):
        return [arguments[0]]
    if origin in (typing.Union, types.UnionType):
        return [shape for choice in arguments if choice is not type(None) for shape in shapes(choice, outer)]
    if origin is dict:
        return [{"key": shape} for shape in shapes(arguments[1], outer)]
    if origin is not None:
        return [[shape] for shape in shapes(arguments[0], outer)]
    if kind in outer:
        return []
    if (fields := members(kind)) is None:
        return {int: [1], float: [1.5], bool: [False], bytes: []}.get(kind, [str])
    choices = {name: own for name, field in fields.items() if (own := shapes(field, (*outer, kind)))}
    count = max(map(len, choices.values()), default=1)
    return [{name: own[index % len(own)] for name, own in choices.items()} for index in range(count)]


def mark(shape, paths, path=()):
    """`shape` with a marker in each string. `paths` gains the types and members that lead to each.

    A marker is also valid base64, and is the end of a URL where the member is one.
    """
    if shape is str:
        marker = f"MK{next(_numbers):010}"
        paths[marker] = path
        return f"https://example.org/{marker}" if path and path[-1].endswith(("url", "uri")) else marker
    if isinstance(shape, list):
        return [mark(item, paths, path) for item in shape]
    if isinstance(shape, dict):
        kind = shape.get("type")
        path = (*path, f"<{kind}>") if isinstance(kind, str) else path
        return {name: mark(member, paths, (*path, name)) for name, member in shape.items()}
    return shape
