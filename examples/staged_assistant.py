"""A kitchen assistant whose instructions, tools and temperature follow the stage of the conversation.

python examples/staged_assistant.py
"""

import asyncio
from dataclasses import dataclass, field
from typing import Annotated, Literal

from functionz.sessions import (
    DynamicInstructions,
    DynamicProfile,
    Instructions,
    LanguageModelSession,
    Profile,
    ProfileModify,
    Tool,
)

RECIPES = {
    "omelette": ["eggs", "butter", "chives"],
    "shakshuka": ["eggs", "tomatoes", "peppers", "cumin"],
}


@dataclass
class Kitchen:
    pantry: list[str]
    stage: Literal["choosing", "shopping", "cooking"] = "choosing"
    dish: str = ""
    basket: list[str] = field(default_factory=list)

    def missing(self) -> list[str]:
        return [item for item in RECIPES[self.dish] if item not in self.pantry + self.basket]


class ChooseDish(Tool):
    """Settle on a dish, and learn what has to be bought for it."""

    def call(self, dish: Literal["omelette", "shakshuka"]) -> dict:
        kitchen = self.session.state
        kitchen.dish = dish
        kitchen.stage = "shopping" if kitchen.missing() else "cooking"
        return {"dish": dish, "missing": kitchen.missing()}


class Buy(Tool):
    """Put ingredients in the basket."""

    def call(self, items: Annotated[list[str], "The ingredients to buy."]) -> dict:
        kitchen = self.session.state
        kitchen.basket += items
        if not kitchen.missing():
            kitchen.stage = "cooking"
        return {"still_missing": kitchen.missing()}


class Choosing(DynamicInstructions):
    def body(self, session):
        yield Instructions(f"Help the user pick one of: {', '.join(RECIPES)}. Then call choose_dish.")
        yield ChooseDish()


class Shopping(DynamicInstructions):
    def body(self, session):
        yield Instructions(f"The user lacks {', '.join(session.state.missing())}. Call buy once they agree.")
        yield Buy()


class Cooking(DynamicInstructions):
    def body(self, session):
        yield Instructions(f"Explain in a few short steps how to cook {session.state.dish}.")


def announced(stage: str) -> ProfileModify:
    return lambda profile: profile.on_activate(lambda: print(f"[{stage}]"))


class KitchenAssistant(DynamicProfile):
    def body(self, session):
        match session.state.stage:
            case "choosing":
                return Profile(Choosing()).temperature(0.8).modifier(announced("choosing"))
            case "shopping":
                return Profile(Shopping()).modifier(announced("shopping"))
            case _:
                return Profile(Cooking()).modifier(announced("cooking"))


async def main() -> None:
    profile = KitchenAssistant().temperature(0.2).max_tokens(200)
    session = LanguageModelSession(profile, state=Kitchen(pantry=["eggs", "tomatoes"]))
    for prompt in ("I would like shakshuka tonight.", "Yes, buy what is missing."):
        print(f"> {prompt}")
        async for piece in session.stream_response(prompt):
            print(piece, end="", flush=True)
        print()
    print(f"Basket: {', '.join(session.state.basket) or 'empty'}")


if __name__ == "__main__":
    asyncio.run(main())
