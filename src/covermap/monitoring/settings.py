"""The `monitor` settings."""

from datetime import date

from covermap.utils.settings import Section


class MonitorSettings(Section):
    outcomes_are_final: bool = False
    immature_from: date | None = None
