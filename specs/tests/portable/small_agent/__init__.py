"""A small, correct agent on streamed Chat Completions. prove.py breaks it in one place at a time."""

from typing import Any

Json = dict[str, Any]
