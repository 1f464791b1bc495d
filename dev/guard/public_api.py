"""The public API of the published libraries, as one line for each thing that a program can rely on.

Run on its own, this prints today's lines.
"""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import signatures
from checkout import ROOT, TARGET, listing
from signatures import Json, tagged, type_of

CRATES = ["veil_spec", "specs", "veil_fixtures", "veil_reference"]
# No program on stable Rust can name these.
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}
REQUIRES = " requires "


class Crate:
    def __init__(self, name: str) -> None:
        self.name = name
        self.json = json.loads((TARGET / "doc" / f"{name}.json").read_text())

    def item(self, number: int) -> Json:
        return self.json["index"].get(str(number))

    def lines(self) -> Iterator[str]:
        for path, number in self.exports(self.name, self.item(self.json["root"])):
            yield f"use {path}"
            # An item of another crate has a path here, and no description.
            if item := self.item(number):
                yield from self.describe(path, item)

    def exports(self, path: str, module: Json) -> Iterator[tuple[str, int]]:
        """Each public path below a module, with the number of the item that it leads to."""
        for number in module["inner"]["module"]["items"]:
            kind, inner = tagged(self.item(number)["inner"])
            name = inner["name"] if kind == "use" else self.item(number)["name"]
            leads_to = inner["id"] if kind == "use" else number
            item = self.item(leads_to)
            if kind == "use" and inner["is_glob"]:
                yield from self.exports(path, item)
                continue
            yield f"{path}::{name}", leads_to
            if item and "module" in item["inner"]:
                yield from self.exports(f"{path}::{name}", item)

    def describe(self, name: str, item: Json) -> Iterator[str]:
        kind, inner = tagged(item["inner"])
        match kind:
            case "function":
                yield signatures.function(name, inner)
                if inner["header"]["is_const"]:
                    yield f"{name} is const"
            case "struct":
                yield f"struct {name}{signatures.generics(inner['generics'])}"
                yield from self.fields(name, item, inner["kind"])
                yield from self.impls(inner["impls"])
            case "enum":
                yield f"enum {name}{signatures.generics(inner['generics'])}"
                variants = [self.item(number) for number in inner["variants"]]
                for variant in variants:
                    yield from self.describe(f"{name}::{variant['name']}", variant)
                if "non_exhaustive" not in item["attrs"]:
                    yield f"{name} has only ({', '.join(variant['name'] for variant in variants)})"
                yield from self.impls(inner["impls"])
            case "variant":
                yield f"variant {name}"
                yield from self.fields(name, item, inner["kind"])
            case "trait":
                yield from self.trait(name, inner)
            case "type_alias":
                yield f"type {name}{signatures.generics(inner['generics'])} = {type_of(inner['type'])}"
            case "assoc_type":
                yield f"type {name}" + (f" = {type_of(inner['type'])}" if inner["type"] else "")
            case "constant" | "assoc_const" | "static":
                yield f"const {name}: {type_of(inner['type'])}"
            case "module" | "macro":
                pass
            case _:
                raise ValueError(f"the guard cannot describe this kind of item yet: {kind}")

    def fields(self, name: str, item: Json, shape: Json) -> Iterator[str]:
        kind, inner = tagged(shape)
        numbers = inner if kind == "tuple" else inner["fields"] if inner else []
        has_private = None in numbers if kind == "tuple" else inner and inner["has_stripped_fields"]
        fields = [self.item(number) for number in numbers if number is not None]
        for field in fields:
            yield f"field {name}.{field['name']}: {type_of(field['inner']['struct_field'])}"
        if not has_private and "non_exhaustive" not in item["attrs"]:
            yield f"{name} is built from ({', '.join(sorted(field['name'] for field in fields))})"

    def trait(self, name: str, inner: Json) -> Iterator[str]:
        yield f"trait {name}{signatures.generics(inner['generics'])}: {signatures.bounds(inner['bounds'])}".rstrip(": ")
        if inner["is_dyn_compatible"]:
            yield f"{name} works with dyn"
        for member in map(self.item, inner["items"]):
            yield from self.describe(f"{name}::{member['name']}", member)
            details = tagged(member["inner"])[1]
            if not details.get("has_body"):
                yield f"{name}{REQUIRES}{member['name']}"
        yield from self.impls(inner["implementations"])

    def impls(self, numbers: list[int]) -> Iterator[str]:
        for number in numbers:
            block = self.item(number)["inner"]["impl"]
            if block["blanket_impl"] or block["is_negative"]:
                continue
            head = f"impl{signatures.generics(block['generics'])}"
            members = [self.item(member) for member in block["items"]]
            if block["trait"]:
                trait = signatures.path(block["trait"])
                if trait in UNSTABLE_TRAITS:
                    continue
                head += f" {trait} for {type_of(block['for'])}"
                yield f"{self.name}: {head}"
                members = [member for member in members if "assoc_type" in member["inner"]]
            else:
                head += f" {type_of(block['for'])}"
            for member in members:
                yield from (f"{self.name}: {head}: {line}" for line in self.describe(member["name"], member))


def today() -> set[str]:
    env = os.environ | {
        "RUSTDOC": str(Path(__file__).resolve().with_name("unstable-rustdoc.sh")),
        "RUSTDOCFLAGS": "-Z unstable-options --output-format json",
    }
    # An old file must never answer for a crate that is gone.
    for name in CRATES:
        (TARGET / "doc" / f"{name}.json").unlink(missing_ok=True)
    subprocess.run(["cargo", "doc", "--quiet", "--workspace", "--no-deps"], cwd=ROOT, env=env, check=True)
    return {line for name in CRATES for line in Crate(name).lines()}


def losses() -> Iterator[str]:
    released = set(listing("api.txt"))
    current = today()
    for line in sorted(released - current):
        if REQUIRES not in line:
            yield f"gone or changed: {line}"
    # The one addition that breaks a program: a method that its own impl of a trait lacks.
    traits = {line.split()[1].rstrip(":").split("<")[0] for line in released if line.startswith("trait ")}
    for line in sorted(current - released):
        if REQUIRES in line and line.split(REQUIRES)[0] in traits:
            yield f"new, and with no default: {line}"


if __name__ == "__main__":
    print("\n".join(sorted(today())))
