"""Parts that several test files build their sessions from."""

from typing import Annotated

from functionz import ToolCall
from functionz.sessions import DynamicInstructions, Instructions, LanguageModelSession, Profile, Tool

ASK_WEATHER = ToolCall("weather", {"city": "Oslo"})


class Weather(Tool):
    name: str = "weather"
    description: str = "Look up the weather."

    def call(self, city: Annotated[str, "The city's name."]) -> dict:
        return {"city": city, "degrees": 4}


class Forecaster(DynamicInstructions):
    def body(self, session):
        yield Instructions("You forecast.")
        yield Weather()
        if getattr(session.state, "verbose", False):
            yield Instructions("Go into detail.")


def session_with(*items, **options):
    return LanguageModelSession(Profile(items), **options)


def system_text(request):
    return request.messages[0]["content"]


def tool_results(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


def roles(messages):
    return [message["role"] for message in messages]
