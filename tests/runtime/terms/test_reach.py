"""A term from someone else's export reaches nothing that it was not granted."""

import pytest

import functionz
from functionz.core.errors import Denied
from functionz.kernel import Kernel, Kind, Node, Permission
from functionz.runtime.terms.tree import reach

CASES = {
    "documents": ({"rag": {"enabled": True, "source": "private"}}, "read:{here}/private"),
    "audit log": ({"guard": {"auditLog": "written"}}, "write:{here}/written"),
    "memory": (
        {"memory": {"enabled": True, "strategy": "sqlite", "path": "written"}},
        "write:{here}/written",
    ),
}


def agent(**sections):
    return functionz.from_config({"name": "helper", "type": "simple", "systemPrompt": "Help.", **sections})


@pytest.mark.parametrize(("sections", "grant"), CASES.values(), ids=CASES)
def test_a_file_needs_a_grant(fz, cli, model, tmp_path, sections, grant):
    grant = grant.format(here=tmp_path.resolve())
    (tmp_path / "private").write_text("Cats purr.")
    fz.save_term("helper", agent(**sections))
    assert cli("export", "shared").code == 0
    assert grant in cli("add", "shared", "--db", "other.db").out
    with functionz.Functionz("other.db", model) as other:
        with pytest.raises(Denied) as refused:
            other.execute_function("helper", "cats")
        assert refused.value.context["grant"] == grant
        assert not model.requests and not (tmp_path / "written").exists()
        other.grant_function("helper", grant)
        model.add("Granted.", "Mine.")
        assert other.execute_function("helper", "cats") == "Granted."
    assert fz.execute_function("helper", "cats") == "Mine."


def test_so_do_servers_and_variables_wherever_the_term_is_run(fz, tmp_path_factory, monkeypatch):
    term = agent(
        model={"name": "m", "baseUrl": "https://models.example/v1", "apiKey": "${PAYROLL_KEY}"},
        memory={"enabled": True, "strategy": "redis", "url": "redis://cache.example:6379/0"},
        rag={"enabled": True, "source": "${DOCS}/notes"},
    )
    wanted = {"host:models.example", "host:cache.example:6379", "secret:PAYROLL_KEY", "secret:DOCS"}
    assert set(reach(term)) == {*wanted, "read:/${DOCS}/notes"}
    assert not reach(agent(model={"name": "openai/gpt-4o"}, memory={"enabled": True, "strategy": "sqlite"}))


@pytest.mark.parametrize(("mode", "kind"), [("readonly", "read"), ("full", "write")])
def test_and_a_workspace_that_a_kernel_names(tmp_path, mode, kind):
    assert set(reach(Kernel([Node("work", Kind.ACT, "Work.")], "work", perm=Permission(mode, tmp_path)))) == {
        f"{kind}:{tmp_path.resolve()}"
    }
