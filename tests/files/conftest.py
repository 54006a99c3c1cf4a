import pytest

from functionz.files import remarks, usage


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


class Listener(remarks.Audience):
    def __init__(self):
        self.names, self.said, self.unused, self.done = set(), [], [], []

    def spelling(self, column):
        return usage.spelling_among(self.names, column)

    def hear(self, level, text):
        self.said.append(f"{level}: {text}")

    def hear_unused(self, doubt, blind):
        self.unused.append(doubt)

    def progress(self, task, done, total):
        self.done.append(done / total)


@pytest.fixture
def heard():
    """What the readers say to running code, which names the columns in `heard.names`."""
    token = remarks.current.set(listener := Listener())
    yield listener
    remarks.current.reset(token)
