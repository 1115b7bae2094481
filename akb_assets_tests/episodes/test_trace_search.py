"""Searching the stored episodes a step at a time, and listing those that no build has seen."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from akb_assets.episodes import browsing, text_search
from akb_assets.episodes.browsing import Browser, list_cards
from akb_assets.episodes.cards import CardFilter
from akb_assets.store import compaction
from akb_assets.store.snapshots import Snapshot
from akb_assets.store.staging import staging_folder, sweep
from akb_assets_tests.driving import episode, write_lines

AWKWARD = 'nNtu0é É"\\\n\t\x00:,{}[].*'


@given(
    st.dictionaries(st.text(AWKWARD, max_size=4), st.lists(st.text(AWKWARD, max_size=6))),
    st.text(AWKWARD, min_size=1, max_size=2),
)
def test_text_is_found_in_values_and_nowhere_else(document, text):
    is_there = any(text.lower() in each.lower() for values in document.values() for each in values)
    assert text_search.finder_of(text)(msgspec.json.encode(document)) == is_there


@pytest.fixture
def listing(built):
    browser = Browser(Snapshot.current(built.workspace))

    def page(text=None, start=0, stop=1000, **wanted):
        return list_cards(built.workspace, browser, CardFilter(**wanted), text, slice(start, stop))

    return page


def ids_in(cards):
    return [card.episode_id for card in cards.items]


def test_built_episodes_come_newest_first(built, listing):
    by_id = sorted(built.episodes().values(), key=lambda each: each["episode_id"])
    newest_first = sorted(by_id, key=lambda each: each["started_at"], reverse=True)
    assert ids_in(listing()) == [each["episode_id"] for each in newest_first]


@pytest.mark.parametrize("wanted", [{}, {"outcome": "failure"}])
def test_a_search_in_small_steps_gives_each_match_once(built, listing, monkeypatch, wanted):
    whole = listing("TEST", **wanted)
    assert whole.share_searched == 1 and whole.total > 6
    monkeypatch.setattr(text_search, "STEP_BYTES", 1)
    monkeypatch.setattr(browsing, "STEPS_A_REQUEST", 4)
    found, shares = [], [0]
    while shares[-1] < 1 or len(found) < whole.total:
        page = listing("test", len(found), len(found) + 3, **wanted)
        found += ids_in(page)
        shares.append(page.share_searched)
    assert sorted(found) == sorted(ids_in(whole))
    assert shares == sorted(shares) and 0 < shares[1] < 0.1


def test_a_search_goes_on_after_segments_are_merged(built, listing, monkeypatch, tmp_path):
    expected = ids_in(listing("TEST"))
    monkeypatch.setattr(text_search, "STEP_BYTES", 20_000)
    built.json("ingest", write_lines(tmp_path / "late.jsonl", [episode("late", request="test")]))
    assert listing("test", stop=1).share_searched < 1
    workspace = built.workspace
    with workspace.ledger() as ledger, staging_folder(workspace) as staging:
        assert compaction.merge_small(ledger, workspace, staging, ledger.get("rules"), 2)
        sweep(workspace, ledger)
    while (page := listing("test")).share_searched < 1:
        pass
    assert sorted(ids_in(page)) == sorted(expected)


def test_arrivals_head_the_list_as_they_come(built, listing, tmp_path):
    total = listing().total
    for count, name in enumerate(("first", "second"), 1):
        built.json("ingest", write_lines(tmp_path / f"{name}.jsonl", [episode(name)]))
        page = listing(stop=1)
        assert (ids_in(page), page.total, page.not_built) == ([name], total + count, count)
    assert listing(outcome="unknown").not_built == 2
    assert "first" not in ids_in(listing(outcome="unknown"))
