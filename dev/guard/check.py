#!/usr/bin/env python3
"""Fails when something that was released is gone. README.md beside this file says how each part works.

usage: check.py [PART]...
"""

import sys
from collections.abc import Callable, Iterator

import command_line
import formats
import programs
import public_api

PARTS: dict[str, Callable[[], Iterator[str]]] = {
    "api": public_api.losses,
    "command-line": command_line.losses,
    "programs": programs.losses,
    "formats": formats.losses,
}


def main(names: list[str]) -> int:
    for name in names:
        if name not in PARTS:
            sys.exit(f"the guard has no part {name}; it has {', '.join(PARTS)}")
    status = 0
    for name in names or PARTS:
        losses = list(PARTS[name]())
        print(f"{'BROKEN' if losses else 'ok'}: {name}", flush=True)
        for loss in losses:
            print(f"  {loss}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
