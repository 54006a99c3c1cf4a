"""smolagents' side of benchmarks.calls: its interpreter, which neither confines a process nor logs."""

import json
import sys

from smolagents.local_python_executor import LocalPythonExecutor

functions = json.loads(input())
executor = LocalPythonExecutor([])
executor.send_tools({})
print(len(functions), flush=True)
for line in sys.stdin:
    name, *arguments = json.loads(line)
    print(json.dumps(executor(f"{functions[name]}\n{name}(*{arguments!r})").output), flush=True)
