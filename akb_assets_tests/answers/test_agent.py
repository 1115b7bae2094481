import pytest
from hypothesis import given
from hypothesis import strategies as st

from akb_assets.answers.deciding import decide
from akb_assets_tests.asking import publish, searcher_of
from akb_assets_tests.driving import Akb
from akb_assets_tests.scripted_model import ScriptedModel

SCENARIO = "a refund on an annual plan after 20 days"
LIBRARY = """# Library policy

Readers must not eat here. Bags must be left at the door.

Readers are allowed to borrow globes. If the stand or sphere is cracked, the desk must not help.

You are allowed to unlock a card after the reader has settled their fines.

You are allowed to renew a loan without moving the branch.
"""


@pytest.fixture(scope="module")
def rules(published):
    return searcher_of(published).rules


@pytest.mark.parametrize(
    ("scenario", "decision", "rule"),
    [
        (SCENARIO, "allowed", "30 days"),
        ("a refund on an annual plan after 6 weeks", "denied", "30 days"),
        ("a refund on a monthly plan after 200 hours", "denied", "7 days"),
        ("a refund on a monthly plan after 2 days", "allowed", "7 days"),
        ("a $4,000 refund on an annual plan after 3 days", "conditional", "director"),
        ("a $4,000 refund on an annual plan after 3 months", "denied", "30 days"),
        ("refund an annual plan after 50 days; the outage lasted 2 days", "allowed", "outage"),
        ("refund an annual plan after 50 days; the outage lasted 2 hours", "denied", "30 days"),
        ("refund an annual plan after 50 days because of an outage", "needs_facts", "outage"),
        ("a refund on an annual plan", "needs_facts", "30 days"),
        ("a refund on an annual plan bought more than 10 days ago", "needs_facts", "30 days"),
        ("a refund on a lifetime plan after 2 days", "needs_facts", ""),
        ("a refund of $20", "needs_facts", ""),
        ("an attachment of 2500 MB", "denied", "2 GB"),
        ("receipts submitted after 3 days", "allowed", "business days"),
        ("receipts submitted after 6 days", "needs_facts", "business days"),
        ("receipts submitted after 3 weeks", "denied", "business days"),
        ("a visitor enters the laboratory", "needs_facts", "goggles"),
        ("a visitor wearing goggles enters the laboratory", "allowed", "goggles"),
        ("a visitor enters the laboratory without goggles", "denied", "goggles"),
        ("an upload with 2 pictures and five videos", "denied", "videos"),
        ("cancel a shipped order", "no_rule", None),
        ("lend my badge", "denied", "Never"),
        ("an access token rotated after 60 days", "conflict", "rotated"),
        ("an access token rotated after 200 days", "denied", "rotated"),
        ("a yearly subscription is reimbursed after 6 weeks", "denied", "30 days"),
        ("pause a monthly plan after 2 days", "no_rule", None),
        ("pause a monthly plan after 20 days", "no_rule", None),
        ("a $4,000 refund without the approval of a director", "denied", "director"),
        ("bring a dog for 3 days", "no_rule", None),
    ],
)
def test_a_scenario_is_decided_or_the_reason_given(rules, scenario, decision, rule):
    ruling = decide(rules, scenario)
    assert ruling.decision == decision, ruling.explanation
    assert ruling.rule is None if rule is None else rule in ruling.rule.rule
    assert bool(ruling.confidence) == (decision in ("allowed", "denied", "conditional"))
    assert bool(ruling.missing) == (decision == "needs_facts")


@given(st.integers(1, 900), st.sampled_from([("hours", 1), ("days", 24), ("weeks", 168)]))
def test_the_unit_does_not_change_the_decision(rules, count, unit):
    ruling = decide(rules, f"a refund on an annual plan bought {count} {unit[0]} ago")
    assert ruling.decision == ("allowed" if count * unit[1] <= 720 else "denied")


def test_the_comparison_is_shown_in_the_rules_unit(published):
    ruling = published.json("agent", "refund an annual plan after 3 weeks")
    assert [each["working"] for each in ruling["comparisons"]] == [
        "21 days is within the limit of 30 days"
    ]
    assert ruling["explanation"].endswith("). Here, 21 days is within the limit of 30 days.")


def test_without_knowledge_no_rule_is_read(company, monkeypatch):
    assert company.json("agent", SCENARIO, "--no-knowledge")["decision"] == "cannot_tell"
    with ScriptedModel(lambda _: {"decision": "denied", "reason": "Too late."}) as model:
        model.configure(monkeypatch)
        ruling = company.json("agent", SCENARIO, "--no-knowledge")
    assert (ruling["decision"], ruling["rule"], ruling["used_knowledge"]) == ("denied", None, False)
    assert [each.data for each in model.requests] == [{"scenario": SCENARIO}]


@pytest.fixture(scope="module")
def library_rules(tmp_path_factory):
    return publish(Akb(tmp_path_factory.mktemp("library") / "workdir"), {"a.md": LIBRARY}).rules


@pytest.mark.parametrize(
    ("scenario", "is_allowed"),
    [
        ("a reader borrows a globe", True),
        ("a reader borrows a globe whose stand is cracked", False),
        ("unlock the card; the reader has settled their fines", True),
        ("unlock the card; the reader has not settled their fines", False),
        ("unlock the card of a reader with fines", False),
        ("renew a loan", True),
        ("renew a loan and move the branch", False),
    ],
)
def test_a_permission_holds_only_on_its_own_terms(library_rules, scenario, is_allowed):
    assert (decide(library_rules, scenario).decision == "allowed") == is_allowed


def test_a_synonym_is_named_in_the_explanation(rules):
    explanation = decide(rules, "money back on an annual plan after 2 days").explanation
    assert explanation.endswith("\u201cmoney back\u201d is read as \u201crefund\u201d.")
