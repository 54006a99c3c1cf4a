"""A package index for tests: a folder of tiny wheels."""

import os
import zipfile
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Index:
    folder: Path

    def publish(self, name, version, files=None, requires=()):
        """By default its one module is the name's last word, and holds `VERSION`."""
        stem = f"{name.replace('-', '_')}-{version}"
        needs = "".join(f"Requires-Dist: {item}\n" for item in requires)
        contents = {
            **(files or {f"{name.rpartition('-')[2]}.py": f"VERSION = {version!r}\n"}),
            f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        contents[f"{stem}.dist-info/RECORD"] = "".join(f"{path},,\n" for path in contents)
        with zipfile.ZipFile(self.folder / f"{stem}-py3-none-any.whl", "w") as wheel:
            for path, text in contents.items():
                wheel.writestr(path, text)


def local_index(folder, monkeypatch):
    """Named in pip's settings, with none of the developer's. It has two versions of `tiny-greeter`."""
    for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
        monkeypatch.delenv(name)
    (index := Index(folder / "wheels")).folder.mkdir()
    (folder / "pip.conf").write_text(
        f"[install]\nno-index = true\nfind-links = {index.folder}\nindex-url =\nextra-index-url =\n"
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", str(folder / "pip.conf"))
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(folder / "uv"))
    index.publish("tiny-base", "1.0")
    index.publish("tiny-greeter", "1.0")
    index.publish("tiny-greeter", "2.0", requires=["tiny-base"])
    return index


def declaring(*requirements):
    return f"# /// script\n# dependencies = {list(requirements)!r}\n# ///\n"
