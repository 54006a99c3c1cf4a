import os
import stat
from pathlib import Path

import pytest
from cryptography.fernet import Fernet

from functionz import Denied, FunctionError, Functionz, InputError, Lam, NotAdmitted, SecretError, Tool
from functionz.core.records import Origin, Provenance
from functionz.registry.drafts import code_draft

VALUE = "s3cret/value+1"


@pytest.fixture
def reader(fz):
    fz.add_key("api_key", VALUE)
    fz.add_function("reader", code="def reader(): return len(api_key)")
    fz.add_function("plain", code="def plain(): return 1")


def test_a_value_never_reaches_the_database_in_clear(fz, home, stored_bytes):
    fz.add_key_wrapper("api_key", VALUE)
    fz.add_function("echo", code="def echo(x): print(api_key); return {'key': api_key, 'x': x}")
    fz.add_function("fails", code="def fails(): raise ValueError(api_key)")
    assert fz.echo(VALUE) == {"key": VALUE, "x": VALUE}
    with pytest.raises(FunctionError) as raised:
        fz.fails()
    assert VALUE not in repr(raised.value.to_dict()) + str(raised.value)
    assert fz.get_logs("echo")[0]["output"] == {"key": "[secret]", "x": "[secret]"}
    assert VALUE.encode() not in stored_bytes()
    assert os.name == "nt" or stat.S_IMODE((home / "secret.key").stat().st_mode) == 0o600


def test_a_function_gets_only_the_secrets_that_it_names(fz, reader):
    fz.add_key("other_key", "another-value")
    code = "def snoop(): return reader(), other_key, [name for name in globals() if name.endswith('_key')]"
    fz.add_function("snoop", code=code)
    assert fz.snoop() == (len(VALUE), "another-value", ["other_key"])


def test_generated_code_gets_a_secret_only_once_granted_and_a_repair_inherits_none(fz, reader):
    def generate(code):
        fz.host.registry.save(
            [code_draft(fz.host.registry, "g", code, provenance=Provenance(Origin.GENERATED))]
        )
        with pytest.raises(Denied, match="functionz grant g secret:api_key"):
            fz.g()

    generate("def g(): return api_key[0]")
    fz.grant_function("g", "secret:api_key")
    assert fz.g() == "s"
    generate("def g(): return api_key[1]")


def test_a_secret_that_was_never_stored_says_how_to_store_it(fz):
    fz.add_function("f", code="def f(): return weather_key")
    with pytest.raises(FunctionError, match="functionz secret set weather_key"):
        fz.f()


@pytest.mark.parametrize(
    "left", [None, b"damaged", Fernet.generate_key()], ids=["lost", "damaged", "another"]
)
def test_a_lost_key_is_explained_stops_nothing_else_and_can_be_put_back(reader, home, left):
    key_file = home / "secret.key"
    key = key_file.read_bytes()
    key_file.write_bytes(left) if left else key_file.unlink()
    with Functionz() as later:
        assert later.plain() == 1
        with pytest.raises(SecretError, match=r"secret\.key"):
            later.reader()
        key_file.write_bytes(b"\xef\xbb\xbf" + key + b"\r\n")
        assert later.reader() == len(VALUE)


def test_keys_from_the_environment_can_be_rotated(home):
    old, new = (Fernet.generate_key().decode() for _ in range(2))
    with Functionz(settings={"FUNCTIONZ_SECRET_KEY": old}) as library:
        library.add_key("api_key", VALUE)
    with Functionz(settings={"FUNCTIONZ_SECRET_KEY": f"{new}, {old}"}) as library:
        assert library.host.vault.rekey() == ["api_key"]
    with Functionz(settings={"FUNCTIONZ_SECRET_KEY": new}) as library:
        assert library.host.vault.get("api_key") == VALUE
    assert not (home / "secret.key").exists()


@pytest.mark.parametrize(
    ("name", "value"),
    [(f"key={VALUE}", "x"), (None, "x"), ("k", ""), ("k", None), ("k", "x" * 200_000)],
    ids=range(5),
)
def test_a_bad_secret_is_refused_without_being_repeated(fz, name, value):
    with pytest.raises(InputError) as raised:
        fz.add_key(name, value)
    assert VALUE not in str(raised.value)


def test_adding_says_which_secrets_a_function_gets_and_a_misspelt_name_is_none(fz, cli):
    fz.add_key("api_key", VALUE)
    fz.add_key("tokens", "stored-already")
    Path("f.py").write_text(
        "def area(radius): return radius * radus\n"
        "def call(users, tokems): return [api_key, tokens, user, tenant]\n"
    )
    said = cli("add", "f.py").out
    assert "radus, which is not defined. Did you mean radius?" in said and "set radus" not in said
    assert "gets the secret api_key" in said and "secret set tenant" in said
    assert not fz.host.registry.get("area").definition.wanted
    with pytest.raises(FunctionError, match="Did you mean radius") as raised:
        fz.area(2)
    assert "secret" not in str(raised.value)
    fz.add_key("user", "ada")
    fz.add_key("tenant", "acme")
    assert fz.call(0, 0) == [VALUE, "stored-already", "ada", "acme"]


def test_a_secret_that_is_an_ordinary_word_is_masked_only_around_its_holders(fz, model):
    fz.add_key("login", "admin")
    fz.add_function("role", code="def role(word): return word + 'istrator'")
    fz.add_function("holder", code="def holder(word): return f'x{login}x'")
    fz.add_function("caller", code="def caller(): return func.execute_function('hol' + 'der', 1)")
    assert (fz.role("admin"), fz.holder("admin"), fz.caller()) == ("administrator", "xadminx", "xadminx")
    assert fz.get_logs("role")[0]["output"] == "administrator"
    assert "admin" not in str([fz.get_logs("holder"), fz.get_logs("caller")])
    model.default = "Fine."
    (Tool("plain", lambda _: fz.holder(1)) >> Lam("say", "Say it."))("")
    Lam("say", "Say it.")("The administrator")
    assert [request.messages[-1]["content"] for request in model.requests] == [
        "x[secret]x",
        "The administrator",
    ]


def test_a_mask_is_never_saved_as_code_or_passed_as_an_argument(fz, cli):
    fz.add_key("api_key", VALUE)
    code = f"def f(): return {VALUE!r}"
    fz.add_function("f", code=code)
    shown = fz.get_function_wrapper("f")["code"]
    with pytest.raises(NotAdmitted, match="Use the secret's name"):
        fz.add_function("f", code=shown + " * 2", force=True)
    assert (cli("export", "out").code, cli("add", "out").code) == (0, 0)
    assert (fz.f(), len(fz.get_function_versions("f"))) == (VALUE, 1)
    with pytest.raises(InputError, match="holds a stored secret"):
        fz.ask(f"How long is '{VALUE}'?")
    fz.add_function("redact", code="def redact(text): return '[secret]'")
