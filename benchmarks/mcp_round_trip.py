"""A stored function through `functionz mcp`, beside the SDK's own round trip to a trivial unsandboxed tool.

    python -m benchmarks.mcp_round_trip

Both servers are on stdio and have the same client. Every call of ours is sandboxed and logged.
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from functools import partial
from statistics import median
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from benchmarks.measure import ms, report, side_by_side
from functionz import Functionz

ADD = "def add(a: int, b: int) -> int:\n    return a + b\n"
SDK_SERVER = (
    f"from mcp.server import MCPServer\n{ADD}\nserver = MCPServer('add')\nserver.tool()(add)\nserver.run()"
)
ARGUMENTS = {"a": 2, "b": 3}
BURST = 20
PAUSE_SECONDS = 0.03


async def timed(client: Client, tool: str, arguments: dict[str, Any], times: int) -> float:
    began = time.perf_counter()
    for _ in range(times):
        result = await client.call_tool(tool, arguments)
        assert result.structured_content == {"result": 5}, result
    return time.perf_counter() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as home, start_blocking_portal() as portal:
        settings = {"FUNCTIONZ_HOME": home, "FUNCTIONZ_DB": f"{home}/library.db"}
        with Functionz(settings=settings) as library:
            library.add_function("add", code=ADD)

        def client(*words: str) -> Any:
            command = StdioServerParameters(
                command=sys.executable, args=list(words), env=os.environ | settings
            )
            return portal.wrap_async_context_manager(Client(command))

        with client("-c", SDK_SERVER) as sdk, client("-m", "functionz", "mcp", "--expose", "add") as ours:
            calls = {
                "the SDK": partial(portal.call, timed, sdk, "add", ARGUMENTS),
                "run_function": partial(
                    portal.call, timed, ours, "run_function", {"name": "add", "arguments": ARGUMENTS}
                ),
                "a tool of its own": partial(portal.call, timed, ours, "add", ARGUMENTS),
            }
            bursts = side_by_side({name: partial(call, BURST) for name, call in calls.items()}, rounds=25)
            compare("back to back", {name: seconds / BURST for name, seconds in bursts.items()})

            samples: dict[str, list[float]] = {name: [] for name in calls}
            for _ in range(60):
                for name, call in calls.items():
                    time.sleep(PAUSE_SECONDS)
                    samples[name].append(call(1))
            compare("after a pause", {name: median(seconds) for name, seconds in samples.items()})


def compare(how: str, seconds: dict[str, float]) -> None:
    theirs = seconds.pop("the SDK")
    for name, ours in seconds.items():
        report(f"{name}, {how} / the SDK", ours / theirs, at_most=3, note=f"{ms(ours)} against {ms(theirs)}")


if __name__ == "__main__":
    main()
