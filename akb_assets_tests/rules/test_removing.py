"""What `akb docs remove` leaves of a document in the things that were made from it."""

import pytest
import skills_ref

from akb_assets_tests.asking import publish

SHARED = "Refunds must go to the original card."
DOCUMENTS = {
    "vouchers.md": "# Refunds\n\n## Okapi vouchers\n\n"
    f"Okapi vouchers can be refunded within 9 days.\n\n## Payment\n\n{SHARED}\n",
    "plans.md": f"# Refunds\n\n## Payment\n\n{SHARED}\n\n## Plans\n\n"
    "Annual plans can be refunded within 30 days.\n",
}


@pytest.mark.history_on_disk
def test_approved_skills_and_tickets_lose_only_what_no_other_document_says(akb, tmp_path):
    publish(akb, DOCUMENTS)
    akb.run("agent", "a refund of vouchers after 20 days", "--ticket")
    for proposal in akb.items("proposals", "list"):
        akb.run("proposals", "approve", proposal["id"])
    [(before,)] = akb.ledger_rows("SELECT text FROM skill_versions")
    assert "Okapi" in before and "okapi" in before and "Okapi" in akb.items("tickets")[0]["body"]

    akb.run("docs", "remove", "vouchers.md", "--no-build")

    assert akb.files_holding("Okapi") == akb.files_holding("okapi") == []
    akb.run("skills", "export", tmp_path / "skills")
    [folder] = (tmp_path / "skills").iterdir()
    text = (folder / "SKILL.md").read_text()
    assert SHARED in text and "within 30 days" in text and not skills_ref.validate(folder)
