"""Writes rustdoc's JSON for a type or a function as Rust.

A type goes by its own name and a parameter by its type, so neither a move nor a renamed parameter shows.
"""

from collections.abc import Iterable
from typing import Any

Json = Any


def tagged(value: Json) -> tuple[str, Json]:
    """The variant of one of rustdoc's enums, and what it holds."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def angled(parts: Iterable[str]) -> str:
    joined = ", ".join(parts)
    return f"<{joined}>" if joined else ""


def type_of(value: Json) -> str:
    kind, inner = tagged(value)
    match kind:
        case "generic" | "primitive":
            return str(inner)
        case "resolved_path":
            return path(inner)
        case "tuple":
            return f"({', '.join(map(type_of, inner))})"
        case "slice":
            return f"[{type_of(inner)}]"
        case "array":
            return f"[{type_of(inner['type'])}; {inner['len']}]"
        case "borrowed_ref":
            lifetime = f"{inner['lifetime']} " if inner["lifetime"] else ""
            return f"&{lifetime}{'mut ' if inner['is_mutable'] else ''}{type_of(inner['type'])}"
        case "impl_trait":
            return f"impl {bounds(inner)}"
        case "dyn_trait":
            return "dyn " + " + ".join(path(each["trait"]) for each in inner["traits"])
        case "function_pointer":
            return f"fn{parameters(inner['sig'])}"
        case "qualified_path":
            return f"{type_of(inner['self_type'])}::{inner['name']}"
    raise ValueError(f"the guard cannot write this kind of type yet: {kind}")


def path(value: Json) -> str:
    name: str = value["path"].split("::")[-1]
    if not value["args"]:
        return name
    kind, inner = tagged(value["args"])
    if kind == "parenthesized":
        return f"{name}({', '.join(map(type_of, inner['inputs']))}){returns(inner['output'])}"
    return name + angled([*map(argument, inner["args"]), *map(constraint, inner["constraints"])])


def argument(value: Json) -> str:
    kind, inner = tagged(value)
    if kind == "type":
        return type_of(inner)
    return str(inner["expr"] if kind == "const" else inner)


def constraint(value: Json) -> str:
    kind, inner = tagged(value["binding"])
    return f"{value['name']} = {argument(inner)}" if kind == "equality" else f"{value['name']}: {bounds(inner)}"


def bounds(values: Json) -> str:
    return " + ".join(sorted(map(bound, values)))


def bound(value: Json) -> str:
    kind, inner = tagged(value)
    if kind == "trait_bound":
        return ("?" if inner["modifier"] == "maybe" else "") + path(inner["trait"])
    return "use" + angled(tagged(each)[1] for each in inner) if kind == "use" else str(inner)


def generics(value: Json) -> str:
    """The parameters, followed by what a `where` clause would hold."""
    parts = []
    for parameter in value["params"]:
        kind, inner = tagged(parameter["kind"])
        if kind != "type":
            parts.append(parameter["name"])
        elif not inner["is_synthetic"]:
            limits = f": {bounds(inner['bounds'])}" if inner["bounds"] else ""
            default = f" = {type_of(inner['default'])}" if inner["default"] else ""
            parts.append(parameter["name"] + limits + default)
    for predicate in value["where_predicates"]:
        inner = predicate["bound_predicate"]
        parts.append(f"{type_of(inner['type'])}: {bounds(inner['bounds'])}")
    return angled(parts)


def returns(output: Json) -> str:
    return f" -> {type_of(output)}" if output else ""


def parameters(signature: Json) -> str:
    inputs = [("self: " if name == "self" else "") + type_of(value) for name, value in signature["inputs"]]
    return f"({', '.join(inputs)}){returns(signature['output'])}"


def function(name: str, value: Json) -> str:
    words = [word for word in ("async", "unsafe") if value["header"][f"is_{word}"]]
    return " ".join([*words, "fn", name + generics(value["generics"]) + parameters(value["sig"])])
