"""Questions and scenarios on a policy that is worded as companies word them."""

import pytest

from akb_assets.answers.asking import answer_to
from akb_assets.answers.deciding import decide
from akb_assets.answers.quotations import spans_in
from akb_assets_tests.asking import publish
from akb_assets_tests.driving import Akb
from akb_assets_tests.rules.compiling import compiled

POLICY = """# Staff policy

## Meals

Employees may claim up to $60 per day for meals. Wine is not reimbursable.

## Hotels

Hotel costs must not exceed $200 per night.

## Vouchers

Clerks may issue vouchers of up to $50 without approval. Vouchers over $50 need approval.

## Courses

Students can get a full refund on a course within 10 days. Workshops are non-refundable.

## Leave

Employees may carry over a maximum of 4 vacation days.
Employees can work remotely up to 2 days per week.
A certificate is required for sick leave longer than 3 days.

## Archive

Guests are not permitted to access the archive.

## Prohibited activities

- Share your locker key with a colleague.
- Use the forklift for deliveries.

## Kitchen

Never:

- Leave the oven on overnight.
- Store paint in the fridge.

## Old policy (no longer in force)

Lanyards must be replaced every 30 days.
"""
WARDEN = """# Warden

So you want to be a warden? Read on!

## Duties

A warden is the person who clears a floor when the alarm sounds.
"""


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    akb = Akb(tmp_path_factory.mktemp("staff") / "workdir")
    return akb.settings, publish(akb, {"staff.md": POLICY, "warden.md": WARDEN})


@pytest.mark.parametrize(
    ("scenario", "decision"),
    [
        ("an employee claims $60 for meals", "allowed"),
        ("an employee claims $61 for meals in 2 hours", "denied"),
        ("an employee claims $100 for meals over 2 days", "needs_facts"),
        ("an employee claims $130 for meals over 2 days", "denied"),
        ("an employee claims $100 for meals 2 days ago", "denied"),
        ("an employee claims $20 for wine with meals", "needs_facts"),
        ("a hotel costs $500 for 3 nights", "needs_facts"),
        ("a hotel costs $700 for 3 nights", "denied"),
        ("a hotel costs $250 per night for 3 nights", "denied"),
        ("an employee works remotely 6 days per month", "needs_facts"),
        ("a clerk issues a voucher of $50", "allowed"),
        ("a clerk issues a voucher of $51", "conditional"),
        ("a clerk issues a voucher of $51 without approval", "denied"),
        ("a student gets a refund on a course after 9 days", "allowed"),
        ("a refund on a workshop", "denied"),
        ("carry over 4 vacation days", "allowed"),
        ("carry over 5 vacation days", "denied"),
        ("sick leave of 5 days without a certificate", "denied"),
        ("sick leave of 2 days without a certificate", "allowed"),
        ("a guest accesses the archive", "denied"),
        ("share my locker key with a colleague", "denied"),
    ],
)
def test_a_scenario_is_decided_as_a_reader_would(company, scenario, decision):
    ruling = decide(company[1].rules, scenario)
    assert ruling.decision == decision, ruling.explanation


@pytest.mark.parametrize(
    ("question", "holds"),
    [
        ("May I share my locker key?", "Do not share your locker key"),
        ("Can I store paint in the fridge?", "Never"),
        ("What is a warden?", "clears a floor"),
        ("How often were lanyards replaced under the old policy?", "30 days"),
    ],
)
def test_an_answer_says_what_its_source_does(company, question, holds):
    answer = answer_to(*company, question)
    assert answer.answer.count(holds) == 1
    assert all(each.quote in POLICY + WARDEN for each in answer.citations)


def test_a_retired_section_answers_nothing_about_today(company):
    assert answer_to(*company, "How often must lanyards be replaced?").answer is None


def test_a_quotation_does_not_open_with_a_line_of_markup():
    text = '<input type="checkbox" /><label>![slide](a.png)</label>\nShut the door.'
    assert {text[span.start : span.end] for span in spans_in(text)} == {"Shut the door."}


@pytest.mark.parametrize(
    ("rule", "scenario", "decision"),
    [
        ("Buyers may spend up to $5,000.", "a buyer spends $2M", "denied"),
        ("Buyers may spend up to $5,000.", "a buyer spends $1.5bn", "denied"),
        ("Buyers may spend up to $5,000.", "a buyer spends two hundred thousand dollars", "denied"),
        ("Buyers may spend up to $1M.", "a buyer spends $5,000", "allowed"),
        ("Buyers may spend up to \u20ac5.000.", "a buyer spends \u20ac900", "allowed"),
        ("Buyers may spend up to \u20ac1.000,50.", "a buyer spends 1.001 \u20ac", "denied"),
        ("Buyers may spend up to \u20ac5,000.", "a buyer spends \u20ac99.50", "allowed"),
        ("Loans can be renewed within 30 days.", "renew a loan after 4 weeks and 4 days", "denied"),
        ("Loans can be renewed within 30 days.", "renew a loan after 4 weeks and 1 day", "allowed"),
        ("Discounts may be between 5% and 15%.", "a discount of 40%", "denied"),
        ("Discounts may be between 5% and 15%.", "a discount of 10%", "allowed"),
        ("Loans may last between 1 day and 9 days.", "a loan lasts 12 days", "denied"),
        ("Staff other than interns may book the hall.", "an intern books the hall", "no_rule"),
        ("Staff may claim up to $90, excluding games.", "staff claim $50 for games", "no_rule"),
        ("Never deploy without a review.", "deploy with a review", "needs_facts"),
        ("Never deploy without a review.", "deploy without a review", "denied"),
        ("Never ship before the invoice is paid.", "ship after the invoice is paid", "no_rule"),
        ("Never ship before the invoice is paid.", "ship before the invoice is paid", "denied"),
    ],
)
def test_amounts_and_provisos_are_read_whole(rule, scenario, decision):
    assert decide(compiled(f"# Policy\n\n{rule}"), scenario).decision == decision
