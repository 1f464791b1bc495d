"""Keeps Claude from changing generated code. Exit code 2 blocks the call, and the model is sent the reason."""

import json
import sys
from pathlib import Path

path = Path(json.load(sys.stdin)["tool_input"]["file_path"])
if "generated" in path.parts:
    print("That file is generated. Change its schema.", file=sys.stderr)
    sys.exit(2)
