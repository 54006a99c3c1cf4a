"""BabyAGI's side of benchmarks.calls. It is sent the functions to store, then each call to make."""

import json
import sys

replies, sys.stdout = sys.stdout, sys.stderr  # it prints as it works

import babyagi  # noqa: E402

library = babyagi.get_func_instance()
for name, code in json.loads(input()).items():
    # Straight into its database: `add_function` would also ask a model to describe each one.
    library.db.add_function(name, code=code, metadata={"description": name})
print(len(library.get_all_functions()), file=replies, flush=True)
for line in sys.stdin:
    print(json.dumps(library.execute_function(*json.loads(line))), file=replies, flush=True)
