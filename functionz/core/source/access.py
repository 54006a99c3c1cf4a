"""A guess, from its code, at what a function will need to be allowed. Advice only: the sandbox decides."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from functionz.core.records import Definition
from functionz.core.source.syntax import dotted, last_name, literal, parse

_NETWORK_MODULES = frozenset(
    {"aiohttp", "anthropic", "boto3", "ftplib", "http.client", "httpx", "imaplib", "litellm", "openai"}
    | {"requests", "smtplib", "socket", "urllib.request", "urllib3"}
)
_PROCESS_CALLS = ("subprocess.", "multiprocessing.", "os.system", "os.popen", "os.fork", "os.exec")
_READERS = ("listdir", "read_csv", "read_excel", "read_json", "read_text", "read_bytes", "walk")
_WRITERS = ("makedirs", "mkdir", "to_csv", "to_excel", "to_json", "write_text", "write_bytes")
_URL = re.compile(r"https?://([\w.-]+\w)")


@dataclass(frozen=True)
class Access:
    paths: tuple[str, ...]
    """Grants such as `read:data.csv`. The path is `PATH` where the code works it out as it runs."""
    hosts: tuple[str, ...]
    network: bool
    subprocess: bool
    environment: bool
    """It reads environment variables, of which a sandbox has none."""


def likely_access(name: str, definition: Definition) -> Access:
    nodes = list(ast.walk(parse(definition.body, name)))
    names = {dotted(node) for node in nodes}
    modules = {item.name for item in definition.imports}
    network = bool(_NETWORK_MODULES & (modules | {module.partition(".")[0] for module in modules}))
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return Access(
        paths=tuple(
            sorted({grant for node in nodes if isinstance(node, ast.Call) and (grant := _path(node))})
        ),
        hosts=tuple(sorted({host for text in texts for host in _URL.findall(text)})) if network else (),
        network=network,
        subprocess="subprocess" in modules or any(item.startswith(_PROCESS_CALLS) for item in names),
        environment=bool(names & {"os.environ", "os.getenv"}),
    )


def _path(call: ast.Call) -> str:
    method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
    owner = call.func.value if isinstance(call.func, ast.Attribute) else None
    arguments = owner.args if isinstance(owner, ast.Call) and last_name(owner) == "Path" else call.args
    if dotted(call.func) == "open":
        modes = [*call.args[1:2], *(item.value for item in call.keywords if item.arg == "mode")]
        writes = any(set(str(literal(mode, ""))) & set("wax+") for mode in modes)
    elif method in _READERS or method in _WRITERS:
        writes = method in _WRITERS
    else:
        return ""
    if not arguments or (method.startswith("write_") and arguments is call.args):
        return "" if method.startswith("to_") else f"{'write' if writes else 'read'}:PATH"
    path = literal(arguments[0])
    return f"{'write' if writes else 'read'}:{path if isinstance(path, str) and path else 'PATH'}"
