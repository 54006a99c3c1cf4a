import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from functionz import Channel, Identity, Loop, Par, Receive, Send
from functionz.core.errors import TimedOut
from functionz.terms import ChannelClosed


def test_messages_arrive_in_order_through_a_small_channel(ctx):
    channel, seen = Channel("numbers", capacity=1), []
    consumer = Loop(Receive(channel, seen.append), max_steps=20)
    producer = Loop(Send(lambda n: n + 1, channel), max_steps=20)
    assert Par(consumer, producer)(0, ctx) == (None, 20)
    assert seen == list(range(1, 21))


def test_a_full_channel_holds_up_the_sender_and_an_empty_one_the_receiver(ctx):
    channel = Channel("one", capacity=1)
    with pytest.raises(TimedOut, match="one had no message"):
        Receive(channel, timeout=0.01)("", ctx)
    channel.send("first")
    with pytest.raises(TimedOut, match="one was still full"):
        Send(Identity(), channel, timeout=0.01)("second", ctx)
    assert (channel.receive(timeout=0), channel.pending) == ("first", 0)


def test_closing_wakes_waiters_on_any_loop(ctx):
    empty, full = Channel(), Channel(capacity=1)
    full.send("kept")

    async def main():
        waiting = [
            asyncio.ensure_future(ctx.call(term, "x")) for term in (Receive(empty), Send(Identity(), full))
        ]
        await asyncio.sleep(0.05)
        assert not any(task.done() for task in waiting)
        await asyncio.to_thread(empty.close)
        await asyncio.to_thread(full.close)
        return await asyncio.gather(*waiting, return_exceptions=True)

    assert [type(outcome) for outcome in asyncio.run(main())] == [ChannelClosed] * 2
    assert full.receive() == "kept"


def test_threads_lose_and_repeat_no_message():
    channel = Channel(capacity=2)
    with ThreadPoolExecutor(8) as pool:
        taken = [pool.submit(lambda: [channel.receive(60) for _ in range(25)]) for _ in range(4)]
        list(pool.map(channel.send, range(100)))
        assert sorted(item for future in taken for item in future.result()) == list(range(100))
