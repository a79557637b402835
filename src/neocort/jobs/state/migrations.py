"""Bringing a state folder from each version of its layout to the next, in one transaction."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from neocort.core.modelfile import read_model
from neocort.core.times import DAY
from neocort.jobs.state import history
from neocort.jobs.state.ledger import Ledger

FROM_LAYOUT_1 = "layout 1"
"""Describes the columns of a state that did not note its labels, until it has taken another input."""


def _from_1_to_2(folder: Path, ledger: Ledger) -> None:
    """Streams get numbers and a history of their rows. Key columns and sensitivity are no longer fixed."""
    for statement in history.TABLE:
        ledger.execute(statement)
    settings = ledger.get("settings", None, {})
    if "value columns" not in settings:
        return
    role = "symbols" if settings["model"].endswith("EventDetector") else "values"
    layout = {"time": settings["time column"], "calendar": settings["calendar time"], "values": []}
    layout["description"] = FROM_LAYOUT_1
    ledger.put(
        "layout", None, layout | {"keys": settings.pop("key columns"), role: settings["value columns"]}
    )
    parameters = {"sensitivity": settings.pop("sensitivity")} if "sensitivity" in settings else {}
    ledger.put("settings", None, settings)
    for stream, (key, mark) in enumerate(ledger.read_all("mark"), start=1):
        model, journal = ledger.get("model", key), ledger.read("rows", key)
        for kind in ("model", "rows"):
            ledger.put(kind, key, None)
        ledger.put("model", stream, model)
        for entry in journal:
            ledger.add("rows", stream, entry | {"parameters": parameters})
        file = None if model is None else folder / "models" / model
        ledger.put("mark", key, _history_from_1(ledger, stream, settings, mark, journal, file))
        ledger.put("streams", None, stream)


def _history_from_1(
    ledger: Ledger, stream: int, settings: Any, mark: Any, journal: list[Any], model: Path | None
) -> dict[str, Any]:
    """Record the rows that layout 1 knew of, and return the stream's new mark.

    It knew the rows in its journal, and of all others only the latest time, which may have been mistyped.
    """
    (latest, count, checksum), fields = mark, len(settings["value columns"])
    cells = [row for entry in journal for row in entry["values"]]
    if latest is None:
        return {"number": stream}
    times = np.array([each for entry in journal for each in entry["times"]], float)
    tomorrow, floor = time.time() * 1e6 + DAY, math.nextafter(latest, -math.inf)
    if journaled := not np.isnan(times).all():
        rows = history.as_rows(times, np.array(cells, float if isinstance(cells[0], list) else object))
        floor = -math.inf if model is None else min(float(np.nanmin(times)), floor)
    else:
        rows = history.as_rows(np.full(count, latest), np.zeros((1, fields)))
        rows["digest"] = 0
    if settings["calendar time"] and floor > tomorrow and model is not None:
        clocks = [float(cell) for name, cell in read_model(model)[1].items() if name.endswith("clock.last")]
        floor = max((clock for clock in clocks if clock <= tomorrow), default=-math.inf)
    history.History(ledger, stream, fields).add(rows, kept=journaled)
    sound = (
        rows["timed"] & (rows["filled"] > 0) & ((rows["time"] <= tomorrow) | (not settings["calendar time"]))
    )
    recent = rows["time"][sound][-2:].tolist()
    ends = {"latest": latest, "last": recent[-1] if recent else floor, "recent": recent, "floor": floor}
    if model is not None or not journaled:  # Without the journal's times, no row can be placed among them.
        ends["saved"] = math.nextafter(floor, -math.inf) if journaled else math.inf
    return {"number": stream, "rows": len(rows), "checksum": None if journaled else checksum, **ends}


MIGRATIONS = (_from_1_to_2,)
"""The first turns layout 1 into layout 2, and so on. A new state is made as layout 1 and takes them all."""
