"""The options that set the detector's controls, in every command that runs one."""

from typing import Annotated

from neocort.cli.streaming import panel_option

_CONTROLS = "Controls (none is required; repeat one for several fields, days or spans)"
_DIRECTION = panel_option(_CONTROLS, "[COL=]up|down", "Alert only on a rise, or only on a fall.")
_MIN_CHANGE = panel_option(_CONTROLS, "[COL=]X", "The least departure that alerts, in the column's unit.")
_KIND = panel_option(_CONTROLS, "[COL=]gauge|counter", "A level, or a running total whose rate is watched.")
_TIMEZONE = panel_option(_CONTROLS, "ZONE", "Whose clock the days follow, such as Europe/Berlin.")
_HOLIDAYS = panel_option(_CONTROLS, "CODE|DATE", "A country, such as DE or DE-BY, or dates.")
_IGNORE_SPAN = panel_option(_CONTROLS, "START/END", "Neither alert nor learn in this time, or on this day.")

Direction = Annotated[list[str] | None, _DIRECTION]
MinChange = Annotated[list[str] | None, _MIN_CHANGE]
Kind = Annotated[list[str] | None, _KIND]
Timezone = Annotated[str | None, _TIMEZONE]
Holidays = Annotated[list[str] | None, _HOLIDAYS]
IgnoreSpan = Annotated[list[str] | None, _IGNORE_SPAN]
