from datetime import UTC, datetime, timedelta

import pytest

from functionz.routines.editing import Routines
from functionz.routines.finding import Finder
from functionz.routines.schedule import Schedule, local
from functionz.storage.occurrences import OccurrenceStore
from functionz.storage.routines import Routine

NEW_YEAR = datetime(2031, 1, 1, tzinfo=UTC)


def fired(cron, day, hours):
    """The times in Berlin that are taken when there is a tick every ten minutes."""
    schedule, start = Schedule(cron, "Europe/Berlin"), datetime.fromisoformat(f"{day}T00:00Z").timestamp() - 1
    due, times = schedule.after(start), []
    for now in range(int(start) + 1, int(start) + 3600 * hours, 600):
        if due <= now:
            times.append(f"{local(max(due, schedule.latest(now)), schedule.zone):%H:%M %Z}")
            due = schedule.after(now)
    return times


def test_clock_changes():
    assert fired("30 2 * * *", "2031-03-30", 6) == ["03:00 CEST"]
    assert fired("30 2 * * *", "2031-10-26", 6) == ["02:30 CEST"]
    assert fired("0 * * * *", "2031-03-30", 3) == ["01:00 CET", "03:00 CEST", "04:00 CEST"]
    assert fired("@hourly", "2031-10-26", 3) == ["02:00 CEST", "02:00 CET", "03:00 CET"]
    in_the_repeated_hour = datetime.fromisoformat("2031-10-26T01:10Z").timestamp()
    assert local(Schedule("30 2 * * *", "Europe/Berlin").after(in_the_repeated_hour), "UTC").day == 27


@pytest.fixture
def daily(fz, tmp_path):
    fz.add_function("hello", code="def hello(): return 'hi'")
    call = {"arguments": {}, "lent": [], "parameter": None, "options": ""}
    routine = Routine("daily", "hello", 1, call, str(tmp_path / "out"), cron="0 7 * * *", zone="Asia/Tokyo")
    return Routines(fz.host).add(routine, now=NEW_YEAR.timestamp())


@pytest.mark.databases("sqlite", "postgres")
def test_a_time_runs_once_and_missed_ones_are_made_up_by_one_run(routine, daily, tick, saved):
    first = NEW_YEAR + timedelta(hours=22)
    assert tick(first - timedelta(seconds=1)) == {}
    assert [tick(first), tick(first), tick(NEW_YEAR)] == [{first.timestamp(): "done"}, {}, {}]
    assert len(tick(first + timedelta(days=30, hours=3))) == 1
    assert saved() == {"daily-2031-01-02-0700.txt": ["hi"], "daily-2031-02-01-0700.txt": ["hi"]}
    shown = routine("show", "daily")
    assert shown["next"] == "2031-02-02T07:00:00+09:00" and "since 2031-01-03" in shown["runs"][0]["reason"]
    assert (
        routine("run", "daily")[0]["status"] == "done" and routine("show", "daily")["next"] == shown["next"]
    )


def test_a_time_waits_for_the_run_before_it(fz, routine, daily, tick):
    for days in (1, 2, 3):
        Finder(fz.host.database).claim_due((NEW_YEAR + timedelta(days)).timestamp())
    assert routine("show", "daily")["counts"] == {"waiting": 1}
    routine("pause", "daily")
    assert tick() == {}
    assert [len(routine("run", "daily")), len(tick(NEW_YEAR + timedelta(4)))] == [1, 0]


def test_a_folder_with_a_schedule_is_looked_at_first_and_then_at_its_times(inbox, sums, tick):
    (inbox / "a.csv").write_text("n\n1")
    sums("--cron", "@yearly")
    assert tick() == {"a.csv": "done"}
    (inbox / "b.csv").write_text("n\n2")
    assert [tick(), tick(datetime.now(UTC) + timedelta(366))] == [{}, {"b.csv": "done"}]


def test_a_run_that_keeps_losing_its_process_is_given_up(fz, routine, daily, tick):
    store = OccurrenceStore(fz.host.database)
    store.claim_asked("daily", None)
    for death in range(25):
        store.take(f"dead{death}", lambda _: True, None)
    assert list(tick().values()) == ["failed"]
    assert "given up" in routine("show", "daily")["runs"][0]["reason"]
