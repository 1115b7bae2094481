"""What a model says of a passage, against what the passage says."""

import pytest

from akb_assets.documents.records import Passage
from akb_assets.rules.extraction import extract
from akb_assets.rules.faithfulness import completed, is_faithful
from akb_assets.rules.figures import has_new_figure
from akb_assets.rules.modelled import Claim, borne_out
from akb_assets.rules.statements import Statement

WINDOW = "Annual plans can be refunded within 30 days."
APPROVAL = "Refunds over $900 need approval."
TIERS = "Gold members get up to 3 seats. Silver members get up to 2 seats."


def passage(text):
    return Passage("p", "d", 1, "policy.md", "", "", [], 0, 0, "markdown", None, "", text)


def is_upheld(rule, quote, text):
    return is_faithful(claim(rule, quote), passage(text), extract(passage(text)))


def claim(rule, quote):
    return Statement(text=rule, quotes=[quote], extracted_by="model")


@pytest.mark.parametrize(
    ("text", "rule", "stands"),
    [
        (WINDOW, "An annual plan may be refunded within thirty days.", True),
        (WINDOW, "Annual plans cannot be refunded after 30 days.", True),
        (WINDOW, "Annual plans cannot be refunded within 30 days.", False),
        (WINDOW, "Annual plans can be refunded after 30 days.", False),
        (WINDOW, "Annual plans must be refunded within 30 days.", False),
        (WINDOW, "Annual plans can be refunded.", False),
        (APPROVAL, "A refund above $900 requires approval.", True),
        (APPROVAL, "Refunds over $900 do not need approval.", False),
        (APPROVAL, "Refunds under $900 need approval.", False),
        (TIERS, "A silver member can have at most 2 seats.", True),
        (TIERS, "A silver member can have at most 3 seats.", False),
        ("Pay $5 for a bag or $9 for a pet.", "Pay $9 for a bag.", False),
        ("Uploads must be at most 5 GB.", "Uploads must not exceed 5 GB.", True),
        ("Agents do not issue vouchers.", "Agents issue vouchers.", False),
        ("Sharing keys is prohibited.", "Never share keys.", True),
        ("Only leads may merge.", "Leads may merge.", False),
        ("If the shop is closed, staff may leave.", "Staff may leave.", False),
        ("Staff may leave if the shop is not open.", "Staff may leave if the shop is open.", False),
    ],
)
def test_a_rule_must_agree_with_its_quotation(text, rule, stands):
    assert is_upheld(rule, text, text) == stands


@pytest.mark.parametrize("text", ["Never share keys by chat.", "Do not:\n\n- share keys by chat"])
def test_a_quotation_cannot_leave_its_negation_behind(text):
    assert not is_upheld("Share keys by chat.", "share keys by chat", text)


def test_a_rule_cannot_borrow_its_neighbours_quotation():
    gold = TIERS.partition(" Silver")[0]
    assert is_upheld("Gold members can have up to 3 seats.", gold, TIERS)
    assert not is_upheld("Silver members get up to 3 seats.", gold, TIERS)


def test_what_binds_is_kept_though_the_model_quoted_it_and_said_less():
    text = f"{APPROVAL} {TIERS} Staff may wear hats. Never share keys."
    said = claim("Gold members can get at most 3 seats.", text.removeprefix(f"{APPROVAL} "))
    assert {each.text for each in completed([said], extract(passage(text)), text)} == {
        APPROVAL,
        said.text,
        "Silver members get up to 2 seats.",
        "Never share keys.",
    }


@pytest.mark.parametrize(
    ("kind", "rule", "steps", "text"),
    [
        ("decision", "- Staff must sign the form.", [], "Staff must sign the form."),
        ("decision", "Staff", [], None),
        ("workflow", "The form", ["name", "date", "sign the form"], None),
    ],
)
def test_a_claim_needs_more_than_names_and_loses_its_bullet(kind, rule, steps, text):
    quote = "Staff must sign the form, with name and date."
    statement = borne_out(kind, Claim(quote, rule, steps=steps), passage(quote))
    assert (statement and statement.text) == text


@pytest.mark.parametrize(
    ("text", "source", "is_new"),
    [
        ("It takes 30 hours.", "It takes 30 days.", True),
        ("It weighs 50 pounds.", "It costs 50 dollars.", True),
        ("It costs $45.", "It costs $40.", True),
        ("It takes 30 days.", "See step 30.", True),
        ("It costs 1000 dollars.", "It costs $1,000.", False),
        ("At most 5 travellers.", "At most five passengers.", False),
        ("Pro has 30 days.", "| Plan | Days |\n| Pro | 30 |", False),
    ],
)
def test_a_figure_keeps_its_number_and_unit(text, source, is_new):
    assert has_new_figure(text, source) == is_new
