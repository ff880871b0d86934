"""`make pins`: record each stage whose key has changed. A new output under an old key is refused."""

import json
import re
import sys

from tests.pins.stages import PINS, STAGES, recorded, renderer


def refreshed(stage, old, is_comparable=True):
    """A stage's pins, and the names of those that a store would wrongly reuse."""
    pins, stale = {}, []
    for name, (key, rows) in stage.pins().items():
        pins[name] = {"key": key, "output": rows}
        if is_comparable and name in old and old[name]["key"] == key:
            pins[name] = old[name]
            stale += [] if stage.agree(rows, old[name]["output"]) else [name]
    return pins, stale


def main():
    old, failures = recorded(), []
    new = {"renderer": renderer()}
    for title, stage in STAGES.items():
        is_comparable = not stage.renders or old.get("renderer") == renderer()
        new[title], stale = refreshed(stage, old.get(title, {}), is_comparable)
        failures += [
            f"{title}: {name} has a new output under its old key; raise its version" for name in stale
        ]
    text = json.dumps(new, indent=1, ensure_ascii=False)
    # A row on each line, so that a diff can be read.
    text = re.sub(r'\[\n +"[^\n]*(\n +[-\d.e+]+,?)*\n +\]', lambda row: re.sub(r"\n +", "", row[0]), text)
    PINS.write_text(text + "\n", encoding="utf-8")
    return "\n".join(failures) or 0


if __name__ == "__main__":
    sys.exit(main())
