"""When a cron expression is due. Across a change of the clocks, cronsim follows Debian's cron."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

from functionz.core.errors import InputError, did_you_mean

_SHORT = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Schedule:
    """Times are seconds since the epoch, which compare rightly even in an hour that is repeated."""

    cron: str
    zone: str

    def after(self, moment: float) -> float | None:
        """The first time past `moment`, if there is one."""
        return self._nearest(moment, back=False)

    def latest(self, moment: float) -> float | None:
        """The last time up to `moment`."""
        return self._nearest(moment, back=True)

    def _nearest(self, moment: float, *, back: bool) -> float | None:
        from cronsim import CronSim, CronSimError

        try:
            times = CronSim(_SHORT.get(self.cron, self.cron), local(moment + back, self.zone), reverse=back)
        except (CronSimError, ValueError) as error:
            raise InputError(
                f"{self.cron!r} is not a cron expression: {str(error).lower()}.",
                hint='Give minute, hour, day, month and weekday, in quotes: "30 7 * * MON-FRI".',
            ) from error
        return next((at for at in map(datetime.timestamp, times) if (at <= moment) == back), None)


def local(moment: float, zone: str) -> datetime:
    return datetime.fromtimestamp(moment, ZoneInfo(zone))


def zone_named(name: str | None) -> str:
    """A zone's IANA name, by default this machine's."""
    from tzlocal import get_localzone_name

    try:
        name = name or get_localzone_name() or "UTC"
    except (LookupError, ValueError) as error:
        raise InputError("This machine's time zone has no name.", hint="Give one with --zone.") from error
    known = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() not in known:
        hint = did_you_mean(name, known.values()) or "Use a name such as Europe/Berlin or UTC."
        raise InputError(f"There is no time zone {name!r}.", hint=hint)
    return known[name.lower()]
