"""The script that a sandbox process starts from, as `python -I -S boot.py zygote|plain`."""

import os
import sys


def main() -> None:
    # A bare package, found by its own folder: the folder around it may be the user's project.
    package = type(sys)("functionz")
    package.__path__ = [__file__.rsplit(os.sep, 3)[0]]
    sys.modules["functionz"] = package
    __import__("functionz._moved")
    if sys.argv.pop() == "zygote":
        from functionz.sandbox.inside.zygote import serve

        serve()
    else:
        from functionz.sandbox.inside.child import live_plain

        live_plain()


if __name__ == "__main__":
    main()
