import asyncio
import copy

import pytest

from structsense import progress
from structsense.errors import ModelError
from structsense.web.chat.card import Card, Option

OPTIONS = [Option("Add"), Option("Skip")]


class Page:
    def __init__(self):
        self.states = asyncio.Queue()

    async def send(self, state):
        self.states.put_nowait(copy.deepcopy(state))

    async def until(self, condition):
        while not condition(state := await asyncio.wait_for(self.states.get(), 60)):
            pass
        return state


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (ModelError("No server. Start it."), "No server. Start it."),
        (KeyError("sk-1"), "This failed unexpectedly."),
    ],
)
def test_an_error_ends_the_card_with_a_message(error, said):
    async def fail():
        async with Card((page := Page()).send):
            raise error
        return await page.until(lambda state: state["status"] == "done")

    (note,) = asyncio.run(fail())["parts"]
    assert note["tone"] == "error"
    assert note["text"].startswith(said)
    assert "sk-1" not in note["text"]


def test_a_click_answers_only_its_own_choice_and_stopping_approves_nothing():
    page, picks = Page(), []
    card = Card(page.send)

    async def ask_twice():
        async with card:
            for question in ("First?", "Second?"):
                picks.append(await card.ask(question, OPTIONS))

    async def click():
        task = asyncio.create_task(ask_twice())
        first = (await page.until(lambda state: state["status"] == "waiting"))["parts"][0]["id"]
        for index in (-1, 2, 1, 0):
            card.pick(first, index)
        await page.until(lambda state: len(state["parts"]) == 2)
        card.pick(first, 0)
        await asyncio.sleep(0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return await page.until(lambda state: state["status"] == "done")

    shown = [(part["isOpen"], part.get("picked")) for part in asyncio.run(click())["parts"]]
    assert (picks, shown) == ([1], [(False, 1), (False, None)])


def test_progress_from_another_thread_shows_while_it_lasts():
    async def work():
        async with Card((page := Page()).send):
            with progress.step("Extracting", 4) as advance:
                await asyncio.to_thread(advance, 3)
                await page.until(
                    lambda s: s["work"] == [{"description": "Extracting", "total": 4, "done": 3}]
                )
        return await page.until(lambda state: state["status"] == "done")

    assert asyncio.run(work())["work"] == []
