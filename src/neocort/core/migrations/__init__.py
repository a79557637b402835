"""Bringing a stored model from an earlier version of the format to the present one.

To change what a model stores, append a function to `STEPS`, which also raises the version. A step converts
data only, and imports no model: those move on, while what a step is given never changes.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from neocort.core.arrays import Arrays
from neocort.core.errors import ModelFileError
from neocort.core.migrations.history import recover_history

Description = dict[str, Any]
"""`{"class": "htm.TemporalMemory", "parameters": {...}}`, in which a parameter may have the same form."""

Step = Callable[[Description, Arrays], tuple[Description, Arrays]]
"""Takes one model from a version to the next, and leaves its arguments unchanged.

It is called for the stored model, for each member of a fleet, and with no arrays for each parameter that
has a description of its own, such as a network's layer or a fleet's untrained model.
"""

_RENAMED_IN_2 = {
    "htm": "area>topology duty_floors>min_duty expecting>predictive heard>source_steps",
    "hierarchy": "area>topology duty_floors>min_duty trusts>weights lasts>persistent",
    "zeta": """
        memories>codebooks tallies>frequencies lessons>class_counts episodes>exemplars says>votes
        sharpness>precision
    """,
    "recurrent": "wiring>cell settled>fitted traced>tracking",
    "motor": "tries>visits earnings>reward_sums",
    "streams": """
        area>topology duty_floors>min_duty
        yardsticks>thresholds bulk>rms texture>noise noise>recent usual_noise>usual liveliness>change_rate
        off_rhythm>off_season partners.partners>correlations.correlates partners>correlations gaps>residuals
        rhythm>history rhythmic>seasonal leaders>regressors cortex>coder outlooks>models clues>features
        heard>active lessons>updates blend>aggregation band>interval
        tallies>successors trust>log_odds doubt>cusum lost>evicted recurred>referenced sightings>total
        novelties>escapes
    """,
}
"""By package: each part of an array's name, as old>new."""


def _rename_parts(description: Description, arrays: Arrays) -> tuple[Description, Arrays]:
    """Version 2 holds the same arrays as version 1, some under other names."""
    if description["class"] == "streams.Fleet":  # its members' arrays are renamed already
        return description, arrays
    package, part = description["class"].partition(".")[0], re.compile(r"partners\.partners|\w+")
    names = dict(pair.split(">") for pair in _RENAMED_IN_2.get(package, "").split())
    paths = (part.sub(lambda old: names.get(old[0], old[0]), path) for path in arrays)
    return description, dict(zip(paths, arrays.values(), strict=True))


def _detector_to_history(description: Description, arrays: Arrays) -> tuple[Description, Arrays]:
    """Version 3 has another default detector, which learns from the rows that the stored one recalls."""
    if description["class"] != "streams.Detector" or description["parameters"]["pipeline"] or not arrays:
        return description, arrays
    kept = {name: arrays[name] for name in ("field_names", "layout") if name in arrays}
    return description, kept | recover_history(arrays)


STEPS: list[Step] = [_rename_parts, _detector_to_history]
"""The first takes version 1 to 2, the second 2 to 3, and so on."""


def present_version() -> int:
    """The version that this release writes."""
    return len(STEPS) + 1


def require_known(version: Any) -> None:
    """Refuse a version that no release up to this one has written."""
    if type(version) is not int or version < 1:
        raise ModelFileError(f"its format version, {version!r}, is not valid")
    if version > present_version():
        raise ModelFileError(
            f"it has format version {version}, newer than {present_version()}: upgrade neocort"
        )


def migrate(description: Description, arrays: Arrays, version: int) -> tuple[Description, Arrays]:
    """A model that was stored in `version`, as the present version would hold it."""
    require_known(version)
    for reached, step in enumerate(STEPS[version - 1 :], version + 1):
        try:
            description, arrays = _apply(step, description, arrays)
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise ModelFileError(f"it cannot be brought to format version {reached}: {error!r}") from None
    return description, arrays


def _apply(step: Step, description: Description, arrays: Arrays) -> tuple[Description, Arrays]:
    """One step, for what a model holds and then for the model itself."""
    if description["class"] == "streams.Fleet":
        arrays = _apply_to_members(step, description["parameters"]["model"], arrays)
    parameters = {name: _apply_to_parameter(step, value) for name, value in description["parameters"].items()}
    return step({"class": description["class"], "parameters": parameters}, arrays)


def _apply_to_parameter(step: Step, value: Any) -> Any:
    if isinstance(value, dict):
        return _apply(step, value, {})[0]
    return [_apply_to_parameter(step, item) for item in value] if isinstance(value, list) else value


def _apply_to_members(step: Step, member: Description, arrays: Arrays) -> Arrays:
    """A fleet holds each member's arrays under its number and a slash, beside its own."""
    members: defaultdict[str, Arrays] = defaultdict(dict)
    for path, array in arrays.items():
        number, _, name = path.rpartition("/")
        members[number][name] = array
    migrated = members.pop("", {})
    for number, own in members.items():
        migrated |= {f"{number}/{name}": array for name, array in _apply(step, member, own)[1].items()}
    return migrated
