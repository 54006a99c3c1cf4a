"""Everything goes through a real PgBouncer in transaction mode."""

import shutil

import pytest

from functionz import Functionz, Lam
from functionz.library.transfer.copying import copy_library
from tests.library.queue.crew import until
from tests.services import need

pytestmark = [pytest.mark.slow, pytest.mark.databases("postgres")]


@pytest.fixture
def pooled(postgres, new_database):
    """Gives the URL, through the pooler, of an empty database."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    need(program, "PgBouncer")
    with postgres.bouncer(program) as port:
        yield lambda: new_database().replace(f":{postgres.port}/", f":{port}/")


def test_a_library_is_made_used_queued_on_copied_and_pruned(pooled, crew, steps, python, caplog):
    url, long = pooled(), "x" * 10_000
    with Functionz(url) as team:
        for number in range(12):  # the driver prepares a statement at its sixth use
            team.add_function(f"f{number}", code=f"def f{number}(x): return x * {number}")
            assert team.execute_function(f"f{number}", long) == long * number
        assert team.search("f7")[0].name == "f7" and len(team.host.runs.recent()) == 12

        team.save_term("agent", Lam("one", "one") >> Lam("two", "two"))
        first = crew.start(FUNCTIONZ_DB=url, FUNCTIONZ_TAKEOVER_SECONDS="2")
        runs = [team.queue.run("agent", str(number)) for number in range(12)]
        assert [run.result(60) for run in runs] == [f"two(one({number}))" for number in range(12)]

        steps.held.add("two")
        dropped, orphaned = (team.queue.run("agent", x) for x in "ab")
        until(lambda: steps.counts["two"] == 14)
        dropped.cancel()
        until(lambda: dropped.status == "cancelled")
        first.kill()
        until(lambda: team.host.runs.get(orphaned.id).status == "interrupted")
        assert python("-m", "functionz", "logs", "--prune", "0", "--db", url).out == "Deleted 25 runs.\n"
        steps.held.clear()
        crew.start(FUNCTIONZ_DB=url, FUNCTIONZ_TAKEOVER_SECONDS="2")
        assert orphaned.result(60) == "two(one(b))"
        assert copy_library(team.host.database, pooled())["runs"] == 1
    assert "prepared" not in crew.said() and not caplog.text
