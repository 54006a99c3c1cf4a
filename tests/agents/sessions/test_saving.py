import datetime as dt
import threading
from dataclasses import dataclass, field

import pydantic
import pytest

from functionz import Conflict, InputError, NotFound
from functionz.sessions import LanguageModelSession, delete_conversation, saved_conversations
from tests.agents.sessions.agents import ASK_WEATHER, Forecaster, session_with


@dataclass
class Stop:
    city: str
    day: dt.date


@dataclass
class Trip:
    stops: list[Stop] = field(default_factory=list)
    note: str = field(default="", repr=False)


class Order(pydantic.BaseModel):
    stops: list[Stop] = []


OSLO = Stop("Oslo", dt.date(2030, 1, 2))
ELSEWHERE = """
from functionz.sessions import *
session = LanguageModelSession(Profile()).load("trip")
print(session.state.visits, session("And tomorrow?"))
session.save("trip")
"""


async def test_another_process_continues_a_conversation(server, python, monkeypatch):
    for variable, value in server.environment().items():
        monkeypatch.setenv(variable, value)
    server.add(ASK_WEATHER, "Cold.", "Colder.")
    session = LanguageModelSession(Forecaster(), visits=3)
    await session.respond("Oslo?")
    session.save("trip")
    assert python("-c", ELSEWHERE).out == "3 Colder.\n"
    assert server.requests[-1]["messages"][:-1] == session.history
    with pytest.raises(Conflict, match="has not seen"):
        session.save("trip")
    assert session.load("trip").history[-1]["content"] == "Colder."


@pytest.mark.parametrize("state", [Trip([OSLO], "window seat"), Order(stops=[OSLO]), {"seen": {1, 2}}])
def test_the_state_comes_back_in_its_type(fz, state):
    session_with(state=state).save("a")
    assert session_with(state=type(state)()).load("a").state == state


def test_a_state_may_gain_a_field_but_not_change_one(fz):
    session_with(stops=[]).save("old")
    assert session_with(state=Trip(note="new")).load("old").state == Trip([], "new")
    session_with(stops="none").save("other")
    with pytest.raises(InputError, match="does not fit Trip: stops"):
        session_with(state=Trip()).load("other")


@pytest.mark.parametrize("value", [OSLO, threading.Lock()])
def test_a_state_that_would_not_come_back_is_not_saved(fz, value):
    with pytest.raises(InputError):
        session_with(item=value).save("a")
    assert saved_conversations() == []


@pytest.mark.databases("sqlite", "postgres")
def test_a_name_is_not_overwritten_by_accident(fz):
    session_with(number=1).save("chat")
    with pytest.raises(Conflict):
        session_with(number=2).save("chat")
    with pytest.raises(NotFound, match="Did you mean chat"):
        session_with().load("chats")
    assert session_with().load("chat").state.number == 1
    session_with(number=3).save("chat", overwrite=True)
    assert (session_with().load("chat").state.number, saved_conversations()) == (3, ["chat"])
    assert delete_conversation("chat") and not delete_conversation("chat")
    assert session_with(number=0).load("chat", missing_ok=True).state.number == 0


def test_a_stored_secret_is_masked_in_a_saved_history(fz):
    fz.host.vault.set("token", "hunter2-hunter2")
    session_with(history=[{"role": "user", "content": "Use hunter2-hunter2."}]).save("a")
    assert session_with().load("a").history[0]["content"] == "Use [secret]."
