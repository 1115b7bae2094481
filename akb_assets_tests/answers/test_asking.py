import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from akb_assets.answers.asking import close_answered_gaps
from akb_assets.answers.quotations import spans_in
from akb_assets_tests.asking import DOCUMENTS, publish
from akb_assets_tests.scripted_model import ScriptedModel, Status

PERMIT = "A parking permit costs $40."


@pytest.mark.parametrize(
    ("question", "source", "holds"),
    [
        ("How much is a parking permit?", "office.md", PERMIT),
        ("What is the refund window for a yearly plan?", "refunds.md", "30 days"),
        ("How do I report a lost badge?", "office.md", "reception.\n2. Fill"),
        ("My commute got longer. What do I pay for a parking permit?", "office.md", PERMIT),
        ("Who approves large refunds?", "refunds.md", "director"),
    ],
)
def test_an_answer_is_quoted_from_its_source(published, question, source, holds):
    answer = published.json("ask", question)
    citation = answer["citations"][0]
    assert holds in answer["answer"] == citation["quote"] in DOCUMENTS[source]
    assert citation["source"].endswith(source)


@pytest.mark.parametrize(
    "question", ["How much does a spare badge cost?", "Are dogs allowed in the office?", "zxq", "?"]
)
def test_without_support_there_is_no_answer(company, question):
    answer = company.json("ask", question)
    assert (answer["answer"], answer["confidence"], answer["citations"]) == (None, 0, [])


@given(
    st.lists(st.sampled_from(["- ", "  1. ", "| a ", "\n", "\n\n", "It is. ", "So:", "Why? ", " "]))
)
def test_no_span_is_blank(pieces):
    text = "".join(pieces)
    assert all(text[span.start : span.end].strip() for span in spans_in(text))


def test_a_contradiction_is_shown_and_halves_the_confidence(published):
    answer = published.json("ask", "How often must access tokens be rotated?")
    quotes = {side["quote"][-8:] for side in answer["contradictions"][0]["sides"]}
    assert quotes == {"30 days.", "90 days."}
    assert answer["confidence"] <= 0.5


@pytest.mark.parametrize(
    ("question", "recovery"),
    [
        ("How do I fix pytest: command not found?", "uv run pytest"),
        ("What does `bash: pytest: command not found` mean?", "uv run pytest"),
        ("Why do agents hit rate limit errors?", "wait"),
    ],
)
def test_an_error_is_answered_from_its_mode(built, question, recovery):
    answer = built.json("ask", question)
    assert answer["method"] == "failure_mode"
    assert recovery in answer["answer"]


def test_gaps_are_scrubbed_counted_bounded_and_closed(company, monkeypatch):
    monkeypatch.setenv("AKB_ANSWERS__MAX_GAPS", "2")
    asked = ["Are dogs welcome?", "are DOGS welcome", "Any sauna?", "Is ada@example.org a pilot?"]
    for question in asked:
        company.run("ask", question)
    dogs, pilot = company.items("gaps")
    assert (dogs["question"], dogs["count"], "<EMAIL_" in pilot["question"]) == (asked[0], 2, True)
    assert not company.files_holding("ada@example.org")
    searcher = publish(company, {"pets.md": "# Pets\n\nDogs are welcome on the ground floor.\n"})
    assert [gap.id for gap in close_answered_gaps(company.settings, searcher)] == [dogs["id"]]
    assert company.items("gaps") == [pilot]


@pytest.mark.parametrize(
    ("reply", "method", "answer"),
    [
        (
            {"answer": "It is $40.", "quotes": ["A parking\npermit costs $40."]},
            "model",
            "It is $40.",
        ),
        ({"answer": None, "quotes": []}, "model", None),
        ({"answer": "Free.", "quotes": ["Parking is free of charge."]}, "extractive", PERMIT),
        ({"answer": "It is $45.", "quotes": [PERMIT]}, "extractive", PERMIT),
        ({"answer": "It lasts 40 days.", "quotes": [PERMIT]}, "extractive", PERMIT),
        ({"answer": "It is 40 dollars.", "quotes": [PERMIT]}, "model", "It is 40 dollars."),
        ({"answer": "Free.", "quotes": []}, "extractive", PERMIT),
        (Status(500), "extractive", PERMIT),
    ],
)
def test_a_model_is_held_to_its_sources(company, monkeypatch, reply, method, answer):
    with ScriptedModel(lambda _: reply) as model:
        model.configure(monkeypatch, retries=0)
        got = company.json("ask", "How much is a parking permit?")
    assert (got["method"], got["answer"]) == (method, answer)
    assert [each["quote"] for each in got["citations"]] == [PERMIT] * bool(answer)
    assert bool(got["note"]) == (method == "extractive")
    assert "tokens" not in str(model.requests[0].data)


@pytest.mark.parametrize(("stronger", "weaker"), [(30, 90), (90, 30)])
def test_an_answer_leads_with_the_stronger_side_of_a_contradiction(akb, stronger, weaker):
    page = "---\ndate: {}\n---\n# Tokens\n\nAccess tokens must be rotated within {} days.\n"
    publish(
        akb,
        {"a.md": page.format("2020-01-01", weaker), "b.md": page.format("2024-01-01", stronger)},
    )
    answer = akb.json("ask", "How often must access tokens be rotated?")
    assert answer["answer"] == f"Access tokens must be rotated within {stronger} days."
    assert [each["source"][-4:] for each in answer["citations"]] == ["b.md", "a.md"]


def test_a_document_leads_before_a_newer_ticket_that_is_worded_like_the_question(akb):
    policy = "---\ndate: 2020-01-01\n---\n# Tokens\n\nAccess tokens must be rotated within 30 days."
    said = "Access tokens must be rotated within 90 days."
    ticket = {"subject": "Rotated access tokens", "description": "Help", "resolution": said}
    tickets = json.dumps({"data": [ticket | {"date": "2020-06-01"}]})
    publish(akb, {"tokens.md": policy, "tickets.json": tickets})
    answer = akb.json("ask", "When must access tokens be rotated?")
    assert answer["contradictions"] and answer["answer"].endswith("30 days.")


def test_a_long_text_is_not_answered_for_the_few_words_that_match(company):
    noise = " ".join(f"blorp{first}{second}" for first in "abcdef" for second in "ghjkmn")
    assert company.json("ask", f"{noise} parking permit")["answer"] is None
