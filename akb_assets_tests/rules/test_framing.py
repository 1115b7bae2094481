"""A rule never says the opposite of its source, wherever the "not" stands."""

import pytest

from akb_assets_tests.rules.compiling import compiled

ITEMS = "- Share your badge.\n- Use the goods lift.\n"


def said(text):
    return sorted((rule.polarity, rule.statement) for rule in compiled(text))


@pytest.mark.parametrize(
    ("frame", "opening"),
    [
        ("## What you must not do", "You must not"),
        ("## Things interns should never do", "Interns should never"),
        ("## 4. Prohibited activities", "Do not"),
        ("## Unacceptable use\n\nThis section covers the whole site.", "Do not"),
        ("## What's not allowed", "Do not"),
        ("## Don'ts", "Do not"),
        ("The following activities are strictly prohibited:", "Do not"),
        ("Visitors must not do any of the following:", "Visitors must not"),
        ("**Not allowed:**", "Do not"),
        ("**Never:**", "Never"),
    ],
)
@pytest.mark.parametrize("items", [ITEMS, ITEMS.replace("- ", "1. ")])
def test_a_heading_or_lead_in_bans_its_items(frame, opening, items):
    assert said(f"# Site\n\n{frame}\n\n{items}") == [
        ("forbids", f"{opening} share your badge."),
        ("forbids", f"{opening} use the goods lift."),
    ]


def test_a_banned_item_keeps_its_own_form():
    assert said("## Forbidden\n\n- Smoking indoors\n- Don't prop doors open.\n") == [
        ("forbids", "Don't prop doors open."),
        ("forbids", "Smoking indoors is prohibited."),
    ]


@pytest.mark.parametrize(
    "frame", ["## Reporting prohibited items", "## Don'ts\n\nInstead:", "## Dos and don'ts"]
)
def test_other_lists_are_not_banned(frame):
    assert {polarity for polarity, _ in said(f"{frame}\n\n{ITEMS}")} == {"requires"}


@pytest.mark.parametrize(
    ("sentence", "polarity"),
    [
        ("Neither interns nor guests may sign a lease.", "forbids"),
        ("Nobody is allowed to sign a lease.", "forbids"),
        ("None of the guests may sign a lease.", "forbids"),
        ("At no time may a guest sign a lease.", "forbids"),
        ("Wine is not reimbursable.", "forbids"),
        ("Guests are required not to smoke indoors.", "forbids"),
        ("Guests are not to smoke indoors.", "forbids"),
        ("Tickets are non-transferable.", "forbids"),
        ("Staff no longer need to sign the book.", "allows"),
        ("Staff never have to sign the book.", "allows"),
        ("A signature is no longer required.", "allows"),
        ("Nobody has to sign the book.", "allows"),
    ],
)
def test_a_negation_is_read_wherever_it_stands(sentence, polarity):
    assert said(f"# Site policy\n\n{sentence}") == [(polarity, sentence)]


@pytest.mark.parametrize(
    ("heading", "count"),
    [
        ("Parking (no longer in force)", 0),
        ("Parking (superseded by the 2026 terms)", 0),
        ("Previous parking policy", 0),
        ("Retired staff", 1),
        ("Parking: retired staff", 1),
    ],
)
def test_a_retired_section_gives_no_rule(heading, count):
    assert len(said(f"# Site\n\n## {heading}\n\nCars must be parked in the yard.")) == count


def test_what_follows_a_decision_in_chat_does_not_hide_a_contradiction():
    limit = "Taxi fares must not exceed ${} per trip."
    talk = f"Agent: Decision: {limit.format(60)} cc finance, thanks all"
    rules = compiled(limit.format(40), talk, kinds=["markdown", "slack"])
    assert [(rule.statement, len(rule.contradicts)) for rule in rules] == [
        (limit.format(40), 1),
        (limit.format(60), 1),
    ]
