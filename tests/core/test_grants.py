import pytest

from functionz import Grants, InputError, SandboxPolicy
from tests.services import needs_symlinks


@needs_symlinks
def test_a_path_grant_covers_what_is_really_under_it(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "link").symlink_to(tmp_path)
    grants = Grants.of({"write": "data"})
    assert grants.covers("read:data/a/b.csv") and grants.covers("write:data/new")
    assert not any(grants.covers(f"read:{path}") for path in ("data/../x", "data/link/x", "database"))
    assert not Grants.of("read:data").covers("write:data/new")


@pytest.mark.parametrize(
    ("grant", "host", "covered"),
    [
        ("Example.com", "example.com:443", True),
        ("example.com:8080", "example.com:80", False),
        ("*.example.com", "api.example.com", True),
        ("*.example.com", "badexample.com", False),
        ("example.com", "example.com.other.example", False),
    ],
)
def test_host_grants(grant, host, covered):
    assert Grants.of(f"host:{grant}").covers(f"host:{host}") is covered


@pytest.mark.parametrize("text", ["everything", "read:", "host:https://example.com/"])
def test_what_is_not_a_grant_is_refused(text):
    with pytest.raises(InputError, match="not a grant"):
        Grants.of(text)


@pytest.mark.parametrize("policy", ["loose", {"timeot": 1}, {"timeout": 0}])
def test_what_is_not_a_policy_is_refused(policy):
    with pytest.raises(InputError):
        SandboxPolicy.of(policy)
