import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from akb_assets.errors import NotFoundError
from akb_assets.search import embedding
from akb_assets_tests.asking import DOCUMENTS, publish, searcher_of
from akb_assets_tests.scripted_model import ScriptedModel, Status

EDITED = DOCUMENTS | {"office.md": DOCUMENTS["office.md"].replace("cellar", "courtyard")}


def index_file(akb):
    return akb.workspace.derived / "search/index.sqlite"


def rows(akb):
    with closing(sqlite3.connect(index_file(akb))) as index:
        return set(index.execute("SELECT row, digest FROM entries"))


@pytest.mark.parametrize(
    ("query", "source"),
    [
        ("refunding annual", "refunds.md"),
        ('"parking NEAR(permit', "office.md"),
        ("NOT -bicycles*", "office.md"),
        ("title:cellar 🚲", "office.md"),
        ("cafe", "tokyo.md"),
        ("返金の申請", "tokyo.md"),
        pytest.param(" ".join(f"w{n}" for n in range(2000)) + " porter", "office.md", id="long"),
    ],
)
def test_a_query_is_only_words(published, query, source):
    assert published.items("search", query)[0]["source"].endswith(source)


@given(st.text(st.characters(), max_size=40))
@example('"')
@example("a\0b \ud800 ^ {x}: AND")
def test_any_text_can_be_searched(published, query):
    scores = [hit.score for hit in searcher_of(published).search(published.settings, query).items]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("kind", ["passage", "rule"])
def test_kind_filters_before_the_limit(published, kind):
    hits = published.items("search", "refund", "--kind", kind, "--limit", 2)
    assert [hit["kind"] for hit in hits] == [kind, kind]


def test_modes_and_cells_are_found_without_their_evidence(built):
    assert "pytest" in built.items("search", "pytest", "--kind", "failure_mode")[0]["source"]
    assert built.items("search", "routing", "--kind", "cell")
    index, modes = index_file(built).read_bytes(), searcher_of(built).snapshot.modes.values()
    episodes = {each.episode_id for mode in modes for each in mode.evidence}
    assert episodes
    assert not [each for each in episodes if each.encode() in index]


def test_an_edit_shows_when_published_and_touches_only_itself(akb):
    reader, before = publish(akb), rows(akb)
    publish(akb, EDITED, stop_before_publishing=True)
    assert not reader.search(akb.settings, "courtyard").items
    publish(akb, EDITED)
    assert akb.items("search", "courtyard")
    assert len(before - rows(akb)) == len(rows(akb) - before) == 1
    assert b"cellar" not in index_file(akb).read_bytes()


@pytest.mark.history_on_disk
def test_a_removed_document_is_not_put_back_by_a_late_reader(company):
    reader = searcher_of(company)
    office = next(each for each in company.items("docs", "list") if "office" in each["source"])
    company.run("docs", "remove", office["id"], "--no-build")
    with pytest.raises(NotFoundError):
        reader.search(company.settings, "cellar")
    publish(company, {})
    assert not reader.search(company.settings, "cellar").items
    assert not company.files_holding("cellar")


@pytest.mark.parametrize(
    "harm", [lambda path: shutil.rmtree(path.parents[1]), lambda path: path.write_text("x" * 999)]
)
def test_a_lost_index_is_made_anew_by_readers_at_once(company, harm):
    reader, settings = searcher_of(company), company.settings
    expected = reader.search(settings, "refund")
    harm(index_file(company))
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(lambda _: reader.search(settings, "refund"), range(4))) == [expected] * 4
        )


def test_an_endpoint_makes_it_hybrid_and_embeds_each_text_once(company, monkeypatch):
    with ScriptedModel() as model:
        model.embedding = lambda text: [1.0, 0.0] if "cycl" in text.lower() else [0.0, 1.0]
        model.configure(monkeypatch, embedder="small", retries=0)
        found = company.json("search", "cycling, asks ada@example.org")
        assert (found["method"], found["items"][0]["title"]) == ("hybrid", "Office > Parking")
        assert "ada@" not in str(model.requests)
        model.requests.clear()
        company.json("search", "unicycle")
        assert [each.body["input"] for each in model.requests] == [["unicycle"]]
        model.queue.append(Status(500))
        found = company.json("search", "permit")
        assert (found["method"], bool(found["items"]), bool(found["note"])) == ("keyword", 1, 1)


def test_a_missing_extra_gives_its_command(published, monkeypatch):
    monkeypatch.setattr(embedding, "find_spec", lambda _: None)
    monkeypatch.setenv("AKB_ANSWERS__EMBEDDINGS", "local")
    assert ".[embeddings]" in published.run("search", "refund", exit_code=2).stderr


def test_the_local_model_finds_what_shares_no_word(company, monkeypatch):
    pytest.importorskip("tokenizers")
    hub = pytest.importorskip("huggingface_hub")
    if not hub.try_to_load_from_cache(company.settings.answers.embedding_model, "tokenizer.json"):
        pytest.skip("the embedding model has not been downloaded")
    assert not company.items("search", "where to leave my car")
    monkeypatch.setenv("AKB_ANSWERS__EMBEDDINGS", "local")
    assert "parking" in company.items("search", "where to leave my car")[0]["text"]
