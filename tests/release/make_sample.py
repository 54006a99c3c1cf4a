"""Stores one of everything, as this release writes it, in samples/VERSION.

python -m tests.release.make_sample
"""

import contextlib
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import functionz
from functionz import Context, Expression, FunctionzError, Guard, Kernel, Kind, Lam, Loop, Node, Route, Skill
from functionz.library.transfer.copying import copy_library
from functionz.library.transfer.folder import export_folder
from functionz.routines.editing import Routines
from functionz.sessions import Instructions, LanguageModelSession, Profile
from functionz.storage.credentials import CredentialStore
from functionz.storage.routines import Routine
from tests.builder.replies import GOOD, REQUEST, block
from tests.postgres import PostgresServer, programs

SAMPLES = Path(__file__).with_name("samples")
KEY = "c2FtcGxlLWxpYnJhcnkta2V5LWd1YXJkcy1ub3RoaW4="
"""It guards nothing but the samples' one made-up secret."""

CALCULATOR = {
    "type": "react",
    "systemPrompt": "Use your tools.",
    "mcp": {"localTools": ["area", "terminate"]},
    "guard": {"validator": "len(x) > 0", "dangerousCommandBlock": True},
    "memory": {"enabled": True},
}


def fill(fz, model, folder):
    fz.add_function("area", code="def area(radius: float):\n    return 3 * radius**2", tags=["geometry"])
    fz.add_function(
        "area", code="def area(radius: float):\n    return 3.14 * radius**2", examples=[(1, 3.14)]
    )
    fz.add_function("area", code="def area(radius: float):\n    return round(3.14159 * radius**2, 2)")
    fz.activate_function_version("area", 2)
    fz.add_function("volume", code="def volume(radius, height=2): return area(radius) * height")
    fz.add_function("echo", {"description": "回声\0"}, "def echo(value): return value", triggers=["volume"])
    fz.add_function("old", code="def old(): return 0")
    fz.archive_function("old")
    fz.add_key("weather_key", "sunny-1234")
    fz.add_function("key_size", code="def key_size(): return len(weather_key)", grants="host:weather.example")
    fz.execute_function("volume", 10)

    model.add(GOOD)
    fz.ask(REQUEST, effort="quick")
    fz.mark_right()

    doubling = Loop(Expression("x * 2"), Expression("x > 20"))
    fz.save_term("grow", (doubling | "area") >> Route(Expression("'both'"), {"both": "echo"}))
    nodes = [Node("act", Kind.ACT, "Do it.", ["area"], {"ok": "check"}), Node("check", Kind.VERIFY, "Done?")]
    fz.save_term("worker", Kernel(nodes, "act"))
    fz.save_term("calculator", functionz.from_config(CALCULATOR, library=fz))
    brief = Guard(Lam("brief", "Be brief."), Expression("len(x) < 9"), retry=1)
    functionz.SkillRegistry(fz).register(Skill("brief", brief, "Shorten a text.", tags=["text"]))

    fz.save_term("write", Lam("draft", "Draft it.") >> Lam("polish", "Polish it."))
    model.add("A draft.")  # and then no more, so the run stops halfway
    ctx = Context(fz)
    with contextlib.suppress(FunctionzError):
        functionz.Ref("write")("Tides", ctx)
    functionz.save_context(ctx, folder / "checkpoint.json")

    model.add("Hello, Ada.")
    session = LanguageModelSession(Profile(Instructions("Be kind.")), city="Oslo").within(fz)
    session("I am Ada.")
    session.save("greeting")


def fill_chores(fz, model):
    Path("jan.csv").write_text("item,weight\nflour,5 kg\nsalt,1 kg\n")
    code = "def total_weight(path: str):\n    return sum(row['weight'] for row in read_table(path))"
    model.add(block(code, "total_weight('jan.csv')"))
    fz.ask("total weight", files="jan.csv", effort="quick")
    fz.mark_right()

    model.add('{"1": "billing"}')
    fz.ask_each("Which team?", ["Charged twice"], ["billing", "bug"])
    fz.execute_function("echo", "long " * 2000)
    call = {"arguments": {"radius": 1}, "lent": [], "parameter": None, "options": ""}
    Routines(fz.host).add(Routine("daily", "area", 1, call, None, cron="0 7 * * *", zone="Asia/Tokyo"))
    Path("token").write_text(CredentialStore(fz.host.database).add_token("shop", ["area"]))


def dump_to_postgres(fz, file):
    """The same library as SQL, with a run that waits in its queue."""
    with PostgresServer() as server:
        copy_library(fz.host.database, url := server.create())
        with functionz.Functionz(url) as copied:
            copied.queue.run("volume", 3)
        command = [programs() / "pg_dump", "--inserts", "--no-owner", url.replace("+psycopg", "")]
        dump = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    file.write_text(re.sub(r"(?m)^(\\(un)?restrict |-- Dumped ).*\n", "", dump), "utf-8")


def main():
    folder = SAMPLES / functionz.__version__
    folder.mkdir(parents=True)
    model = functionz.ScriptedModel()
    with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
        os.environ.update(FUNCTIONZ_HOME=home, FUNCTIONZ_SECRET_KEY=KEY, FUNCTIONZ_EMBEDDER="none")
        with functionz.Functionz(Path(home, "library.db"), model) as fz:
            fill(fz, model, folder)
            fill_chores(fz, model)
            export_folder(fz, folder / "export")
            dump_to_postgres(fz, folder / "postgres.sql")
        shutil.copy("token", folder)
        with contextlib.closing(sqlite3.connect(Path(home, "library.db"))) as connection:
            connection.execute("VACUUM INTO ?", [str(folder / "library.db")])


if __name__ == "__main__":
    main()
