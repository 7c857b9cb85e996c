"""From a run of format 2 to format 3. Only the record differs."""

from typing import Any


def upgraded(record: dict[str, Any]) -> dict[str, Any]:
    new: dict[str, Any] = record | {
        "version": 3,
        "revision": 0,
        "seconds": 0.0,
        "parent": record.get("parent", ""),
        "inheritance": [None, None],
        # The links that were handed out hold the id alone.
        "share_key": "" if record["is_shared"] else None,
        "script": {},
        "script_end": 0,
        # Every metric had micro F1's constant. Opening the run works them out anew.
        "baselines": {},
    }
    # A replay had the original's length among its settings, and went through the original's phases.
    script, length = record["script"], record["settings"]["generations"]
    if script and length is not None and len(record["progress"]) <= length:
        new |= {"script": script, "script_end": length}
        new["settings"] = script[max(script, key=int)]
    return new
