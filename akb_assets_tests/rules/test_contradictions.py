import pytest

from akb_assets.rules import contradictions
from akb_assets_tests.rules.compiling import compiled

WINDOW = "Annual plans can be refunded within 30 days of purchase."


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (WINDOW, "Annual plans can be refunded within 14 days of purchase."),
        (WINDOW, "The refund window for annual plans is two weeks."),
        (WINDOW, "Annual plans cannot be refunded after 14 days."),
        (WINDOW, "Annual plans are non-refundable."),
        (WINDOW, "# Annual plans\nRefunds are allowed within 60 days."),
        ("Contractors may access the vault.", "Contractors must not access the vault."),
        (
            "Passwords must have at least 12 characters.",
            "Passwords must have at most 8 characters.",
        ),
        (
            "Refunds over $500 need manager approval.",
            "Refunds above $1,000 require manager approval.",
        ),
    ],
)
def test_contradictions(one, other):
    rules = compiled(one, other, dates=["2026-01-01", "2026-05-01"])
    [found] = contradictions.contradictions_among(rules, ())
    assert [side.quote for side in found.sides] == [other.rpartition("\n")[2], one]
    older, newer = sorted(rules, key=lambda rule: rule.source_files)
    assert older.review_required and newer.review_required
    assert older.confidence < newer.confidence < 0.5


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (WINDOW, "Monthly plans can be refunded within 7 days of purchase."),
        (WINDOW, "Annual plans cannot be refunded after 30 days."),
        (WINDOW, "Annual plans can be refunded within 14 days of renewal."),
        (WINDOW, "Annual plans can be refunded within 90 days if the service was down."),
        (WINDOW, "Refunds for annual plans must be paid within 5 days."),
        (
            "Passwords must have at least 8 characters.",
            "Passwords must have at most 64 characters.",
        ),
        (
            "Tier 1 tickets must be answered in 1 hour.",
            "Tier 2 tickets must be answered in 4 hours.",
        ),
        ("Staff may deploy with a review.", "Staff must not deploy without a review."),
        (f"# EU refund policy\n{WINDOW}", f"# US refund policy\n{WINDOW.replace('30', '14')}"),
        ("# Shoes\nReturns are allowed for 30 days.", "# Books\nReturns are allowed for 7 days."),
    ],
)
def test_look_alikes(one, other):
    assert [rule.contradicts for rule in compiled(one, other)] == [[], []]


def test_like_wordings_merge_and_each_source_adds_confidence():
    again = "An annual plan may be refunded within thirty days of the purchase."
    [alone], [twice], [both] = (
        compiled(WINDOW),
        compiled(f"{WINDOW} {again}"),
        compiled(WINDOW, again),
    )
    assert [each.quote for each in both.evidence] == [WINDOW, again]
    assert alone.id == both.id and alone.confidence == twice.confidence < both.confidence
    [close], [apart] = (
        compiled(WINDOW, again, dates=[day, "2026-06-01"]) for day in ("2026-05-01", "2019-01-01")
    )
    assert apart.confidence < close.confidence


@pytest.mark.parametrize("policy_date", ["2019-01-01", None])
@pytest.mark.parametrize("kinds", [["ticket"], ["message"], ["message", "ticket", "ticket"]])
def test_talk_never_outranks_a_policy(policy_date, kinds):
    def beside_policy(said):
        dates = [policy_date, *["2026-06-01"] * len(kinds)]
        talk = [f"Agent: {said}"] * len(kinds)
        return compiled(WINDOW, *talk, kinds=["markdown", *kinds], dates=dates)

    policy, talk = rules = beside_policy(WINDOW.replace("30", "90"))
    [found] = contradictions.contradictions_among(rules, talk.source_files)
    assert found.sides[0].quote == WINDOW and policy.confidence > talk.confidence
    [alone], [echoed] = compiled(WINDOW, dates=[policy_date]), beside_policy(WINDOW)
    _, unrelated = beside_policy("Refunds over $900 need approval.")
    assert unrelated.confidence < alone.confidence < echoed.confidence


def test_a_ticket_does_not_make_an_old_policy_the_newer():
    rules = compiled(
        *(WINDOW, WINDOW.replace("30", "14"), f"Agent: {WINDOW}"),
        kinds=["markdown", "markdown", "ticket"],
        dates=["2024-01-01", "2026-01-01", "2026-06-01"],
    )
    [found] = contradictions.contradictions_among(rules, {"page-2.md"})
    assert [side.source for side in found.sides] == ["page-1.md", "page-0.md"]
    assert rules[0].confidence < rules[1].confidence


def test_near_copies_are_not_all_compared_with_each_other(monkeypatch):
    compared = []
    monkeypatch.setattr(contradictions, "_is_same", lambda *pair: compared.append(pair))
    rules = compiled(*(f"Exports are kept for {days} days." for days in range(1, 301)))
    assert len(rules) == 300 and 0 < len(compared) <= 300 * contradictions.MAX_COMPARED
