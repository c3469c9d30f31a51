"""What Chainlit calls when a tab opens, sends a message, clicks a button or closes."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chainlit as cl

from structsense.errors import StructSenseError
from structsense.web.chat.card import Card
from structsense.web.chat.conversation import Chat, Conversation, Message, reach_of
from structsense.web.chat.parts import welcome_part
from structsense.web.chat.uploads import MAX_MEGABYTES, Upload

_MODES = (
    ("agent", "Agent", "Works in steps, and follows the graph's links.", "route"),
    ("classic", "Classic", "One search of the graph and one model call.", "zap"),
    ("research", "Research", "Finds a topic's gaps. Adds only what you approve.", "telescope"),
)
_REACHES = (
    ("graph", "Graph only", "Searches nothing but the graph.", "network"),
    ("wikipedia", "Wikipedia", "If the graph has no answer, send the question to Wikipedia.", "book-open"),
    ("web", "Web", "If the graph has no answer, send the question to Tavily.", "globe"),
    ("both", "Wikipedia + web", "First Wikipedia, then Tavily.", "earth"),
)


@dataclass
class _Tab:
    conversation: Conversation
    card: Card | None = None


def attach(chat: Chat) -> None:
    agent = chat.agent()  # a wrong setting shows in the terminal, before the page opens
    pickers = [_picker("mode", _MODES, chat.mode), _picker("reach", _REACHES, reach_of(agent))]

    def tab() -> _Tab:
        own: _Tab = cl.user_session.get("tab") or _Tab(Conversation(chat))  # type: ignore[no-untyped-call]
        cl.user_session.set("tab", own)  # type: ignore[no-untyped-call]
        return own

    async def start() -> None:
        await cl.context.emitter.set_modes(pickers)
        async with await _new_card() as card:
            limit = f"{MAX_MEGABYTES} MB"
            card.add(await asyncio.to_thread(welcome_part, chat.graph, agent.endpoint.model, limit))

    async def reply(sent: cl.Message) -> None:
        uploads = [Upload(file.name, Path(file.path)) for file in sent.elements if file.path]
        chosen = sent.modes or {}
        message = Message(sent.content, uploads, chosen.get("mode", chat.mode), chosen.get("reach", "graph"))
        # The page has no stop button until a chat has a name, and a message of only files gives it none.
        await cl.context.emitter.init_thread("StructSense")
        own = tab()
        own.card = card = await _new_card()
        async with card:
            await own.conversation.reply(card, message)

    async def pick(action: cl.Action) -> None:
        if card := tab().card:
            card.pick(action.payload["choice"], action.payload["index"])

    async def remove(action: cl.Action) -> dict[str, str]:
        try:
            await asyncio.to_thread(chat.remove, action.payload["key"])
        except (StructSenseError, OSError) as error:
            return {"error": str(error)}
        return {}

    async def end() -> None:
        """Nobody is left to read the reply, so the model must not go on with it."""
        if task := cl.context.session.current_task:
            task.cancel()

    cl.on_chat_start(start)
    cl.on_message(reply)
    cl.action_callback("pick")(pick)
    cl.action_callback("remove")(remove)
    cl.on_chat_end(end)


def _picker(name: str, table: tuple[tuple[str, str, str, str], ...], default: str) -> cl.Mode:
    return cl.Mode(name, name, [cl.ModeOption(*row, default=row[0] == default) for row in table])


async def _new_card() -> Card:
    message = cl.Message("")
    await message.send()  # type: ignore[no-untyped-call]
    element = cl.CustomElement(name="Card", display="inline", for_id=message.id)

    async def send(state: dict[str, Any]) -> None:
        # `element.update` would also write a file each time.
        element.props = state
        await cl.context.emitter.send_element(element.to_dict())

    return Card(send)
