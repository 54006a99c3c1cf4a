from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from functionz import (
    AgenticRAG,
    Context,
    InputError,
    Lam,
    RAGTool,
    SimpleVectorStore,
    ToolCall,
    create_rag,
    from_config,
)
from functionz.agents.rag.passages import split
from tests.files.samples import PICTURE, docx, pdf, printed
from tests.services import need, needs_symlinks

FILES = {
    "returns.md": "# Returns\n\nItems can be returned within 45 days.",
    "deep/shipping.txt": "Shipping is free above 60 euros.",
    "快排.md": "快速排序是一种分治算法，先选基准再划分数组。",
    "冒泡.md": "冒泡排序反复交换相邻的元素，速度很慢。",
}


@pytest.fixture
def docs():
    for name, text in FILES.items():
        Path("docs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("docs", name).write_text(text, encoding="utf-8")
    return Path("docs")


def chroma(embedder=None):
    need(find_spec("chromadb"), "chromadb")
    from functionz.agents.rag.chroma import ChromaStore

    return ChromaStore(Path("index").absolute(), "test", embedder)


@pytest.fixture(params=["simple", "chroma"])
def store(request):
    return SimpleVectorStore() if request.param == "simple" else chroma()


def test_the_best_passage_comes_first_with_its_source(store, docs):
    assert store.search("anything") == []
    store.index(docs)
    assert [found.source for found in store.search("How do I return an item?")] == ["returns.md"]
    assert [found.source for found in store.search("快速排序")] == ["快排.md", "冒泡.md"]
    assert [found.source for found in store.search("快速排序", top_k=1)] == ["快排.md"]
    assert store.search("快速排序", min_score=0.99) == store.search("zebra") == store.search("") == []


def test_only_what_changed_is_indexed_again(store, docs):
    assert len(store.index(docs).indexed) == 4
    (docs / "returns.md").write_text(FILES["returns.md"].replace("45", "99"))
    (docs / "快排.md").touch()
    (docs / "deep/shipping.txt").unlink()
    changes = store.index(docs)
    assert (changes.indexed, changes.removed) == (["returns.md"], ["deep/shipping.txt"])
    assert ["99 days" in found.text for found in store.search("returned shipping")] == [True]


def test_texts_can_be_added_replaced_and_removed(store):
    store.add("Cats purr.", {"page": 3}, source="pets")
    assert store.search("cat")[0].metadata == {"page": 3}
    store.add("Dogs bark.", source="pets")
    assert (store.search("cat"), len(store.search("dog"))) == ([], 1)
    store.remove("pets")
    assert store.search("dog") == store.sources == []


def test_chroma_stays_in_its_folder_whatever_the_environment_says(docs, monkeypatch):
    monkeypatch.setenv("CHROMA_API_IMPL", "some.other.Server")
    chroma().index(docs)
    assert Path("index/chroma.sqlite3").is_file()


def test_a_settings_file_that_chroma_cannot_read_is_named(python):
    need(find_spec("chromadb"), "chromadb")
    Path(".env").write_text("TEAM=red\n", encoding="utf-16")
    done = python("-c", "from functionz.agents.rag.chroma import ChromaStore; ChromaStore('index', 'test')")
    assert "Save it as UTF-8" in done.err


def test_chroma_keeps_its_index_and_finds_by_meaning(docs):
    class Embedder:
        identity = "postage is shipping"

        def reads(self, text):
            return text.isascii()

        def query(self, text):
            return np.array([1.0, 0.0] if "Shipping" in text or "postage" in text else [0.0, 1.0])

        def passages(self, texts):
            return np.array([self.query(text) for text in texts])

    chroma(Embedder()).index(docs)
    again = chroma(Embedder())
    assert again.index(docs).indexed == []
    assert again.search("postage")[0].source == "deep/shipping.txt"
    assert again.search("快速排序")[0].source == "快排.md"


@needs_symlinks
def test_files_that_are_not_documents_are_left_out(docs):
    (docs / ".env").write_text("KEY=hidden")
    (docs / "scan.pdf").write_text("%PDF-1.7")
    (docs / "blob.dat").write_bytes(bytes(range(256)))
    Path("outside.txt").write_text("private")
    (docs / "link.txt").symlink_to("../outside.txt")
    (docs / "windows.txt").write_text("Gift cards never expire.", encoding="utf-16")
    store = SimpleVectorStore()
    assert sorted(store.index(docs).skipped) == ["blob.dat", "scan.pdf"]
    assert store.sources == sorted([*FILES, "windows.txt"])
    assert store.search("gift")[0].text == "Gift cards never expire."


def test_a_pdf_and_a_docx_are_searched_too(docs):
    (docs / "terms.pdf").write_bytes(pdf(printed([["Vouchers last two years."]])))
    docx(docs / "staff.docx", "Bakers start at four.")
    store = SimpleVectorStore()
    assert not store.index(docs).skipped
    assert [
        (found.source, found.text) for word in ("vouchers", "bakers") for found in store.search(word)
    ] == [
        ("terms.pdf", "Vouchers last two years."),
        ("staff.docx", "Bakers start at four."),
    ]


def test_two_folders_may_hold_files_of_one_name(docs):
    Path("more").mkdir()
    Path("more/returns.md").write_text("Sale items cannot be returned.")
    store = create_rag([docs, Path("more")]).store
    assert len(store.search("returned")) == 2


def test_a_document_is_cut_at_paragraphs_and_sentences():
    text = "One two three four.\n\nFive six seven. Eight nine ten eleven.\n"
    text += "第一句话在这里。第二句话也在这里面呢，好长。"
    assert [(passage.line, passage.text) for passage in split(text, "a", 24)] == [
        (1, "One two three four."),
        (3, "Five six seven."),
        (3, "Eight nine ten eleven."),
        (4, "第一句话在这里。第二句话也在这里面呢，好长。"),
    ]


@settings(deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(["", " ", "\n", ". ", "，", "\n\n"]), max_size=80), st.integers(1, 40))
def test_cutting_loses_nothing_and_keeps_to_the_size(gaps, size):
    letters = [chr(0x4E00 + at) for at in range(len(gaps))]
    passages = split("".join(letter + gap for letter, gap in zip(letters, gaps, strict=True)), "a", size)
    assert all(0 < len(passage.text) <= size for passage in passages)
    assert set(letters) <= set("".join(passage.text for passage in passages))


def test_create_rag_takes_a_folder_a_list_or_a_mapping(docs):
    assert create_rag(docs)("free shipping") == "[deep/shipping.txt:1]\nShipping is free above 60 euros."
    assert create_rag(["Cats purr.", "Dogs bark."], top_k=1)("dog").endswith("]\nDogs bark.")
    assert create_rag({"pets": "Cats purr."})("cats") == "[pets:1]\nCats purr."
    assert create_rag(["Cats purr."])("zebra") == "No passage matches."
    with pytest.raises(InputError, match="no file or folder 'absent'"):
        create_rag("absent")


def test_a_model_may_call_it_as_a_tool(fz, model):
    model.add(ToolCall("notes", {"query": "cats"}), "done")
    config = {"type": "react", "systemPrompt": "a", "mcp": {"localTools": ["notes"]}}
    from_config(config, tools={"notes": create_rag({"pets": "Cats purr."})})("x")
    assert model.requests[1].messages[-1]["content"] == "[pets:1]\nCats purr."


def test_agentic_rag_retrieves_only_when_its_decider_says_so(fz, model):
    store = SimpleVectorStore()
    store.add("Cats purr.")
    agent = AgenticRAG(Lam("answer", "Help."), RAGTool(store), decider=lambda x: x.endswith("?"))
    model.default = "ok"
    agent("Do cats purr?")
    agent("I like cats.")
    assert ["Cats purr." in request.messages[0]["content"] for request in model.requests] == [True, False]
    assert model.requests[0].messages[1]["content"] == "Do cats purr?"


@pytest.mark.parametrize("backend", ["simple", "chroma"])
def test_a_config_retrieves_from_beside_its_file_and_follows_changes(
    fz, model, docs, home, monkeypatch, backend
):
    need(backend == "simple" or find_spec("chromadb"), "chromadb")
    rag = f"{{enabled: true, source: docs, topK: 1, chunkSize: 20, minScore: 0.1, backend: {backend}}}"
    Path("agent.yml").write_text(f"type: simple\nsystemPrompt: Help.\nrag: {rag}")
    fz.save_term("shop", from_config("agent.yml"))
    monkeypatch.chdir(docs / "deep")
    model.default = lambda request: request.messages[0]["content"].rpartition("\n\n")[2]
    assert fz.execute_function("shop", "free shipping items") == "[deep/shipping.txt:1]\nShipping is free"
    Path("shipping.txt").write_text("Shipping costs 5.")
    assert fz.execute_function("shop", "shipping") == "[deep/shipping.txt:1]\nShipping costs 5."
    assert (home / "chroma").exists() == (backend == "chroma")


def test_min_score_holds_weak_passages_back(fz, model, docs):
    model.add("ok")
    rag = {"enabled": True, "source": "docs", "minScore": 0.99}
    from_config({"type": "simple", "systemPrompt": "a", "rag": rag})("shipping")
    assert model.requests[0].messages[0]["content"].endswith("No passage matches.")


def test_a_folder_with_no_text_is_an_error_and_its_files_are_named():
    Path("scans").mkdir()
    Path("scans/a.pdf").write_bytes(pdf(PICTURE))
    with pytest.raises(InputError, match="no text to search"):
        create_rag("scans")("x", ctx := Context())
    assert "a.pdf holds no text: it is scanned" in next(
        event["message"] for event in ctx.trace if event.kind == "notice"
    )
