"""Rules through the real graph, the command line and the API."""

import duckdb
import pytest
import skills_ref
from fastapi.testclient import TestClient

from akb_api.app import create_app
from akb_assets.definitions import defs
from akb_assets.rules import exporting
from akb_assets.skills.settings import SkillSettings
from akb_assets_tests.rules.compiling import compiled
from akb_assets_tests.scripted_model import ScriptedModel, Status

WINDOW = "Annual plans can be refunded within 30 days."
POLICY = f"""# Refund policy
## Plans
{WINDOW} Zebra vouchers are not refundable.
## Approval
Refunds over $900 need approval. Refunds must go to the original card.
"""


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "docs").mkdir()
    (path := tmp_path / "docs" / "refunds.md").write_text(POLICY)
    return path


def add(akb, path):
    akb.run("docs", "add", path, "--no-build")
    return akb.json("build")


def pending(akb):
    return [each for each in akb.items("proposals", "list") if each["status"] == "pending"]


def test_the_sample(akb, tmp_path):
    assert akb.json("build")["contradictions"] == 3
    client = TestClient(create_app(akb.settings), base_url="http://127.0.0.1")
    doubted = client.get("/v1/rules?review_required=true").json()["items"]
    assert doubted == akb.items("rules", "--review") and len(doubted) == 6
    subjects = ("goodwill", "Production deploys", "Platform access")
    assert [sum(word in rule["rule"] for rule in doubted) for word in subjects] == [2, 2, 2]
    assert "$500" in akb.run("rules", "contradictions").stdout
    assert doubted[0]["id"] in akb.run("rules", doubted[0]["contradicts"][0]).stdout

    modes = {mode["signature"]: mode["id"] for mode in akb.items("failures")}
    flushed = modes["adds flush_sessions"]
    [rule] = client.get(f"/v1/rules?mode_id={flushed}").json()["items"]
    assert rule["polarity"] == "forbids" and rule["id"] in akb.run("failures", flushed).stdout
    assert akb.json("failures", modes["file has not been read yet"])["rules"] == []

    akb.run("skills", "export", tmp_path / "skills", "--drafts")
    folders = list((tmp_path / "skills").glob("*-rules"))
    assert folders and not any(map(skills_ref.validate, folders))
    exported = "".join((folder / "SKILL.md").read_text() for folder in folders)
    assert rule["id"] in exported and not any(each["id"] in exported for each in doubted)


def test_an_edit_changes_only_its_rule_and_what_was_built_on_it(akb, policy):
    add(akb, policy)
    before = akb.items("rules")
    akb.run("proposals", "approve", pending(akb)[0]["id"])
    assert akb.json("build")["compile"]["passages_read"] == 0 and not pending(akb)

    policy.write_text(POLICY.replace("30", "45"))
    assert add(akb, policy)["compile"]["passages_read"] == 1
    diff = akb.json("rules", "diff")
    [change] = diff["changed"]
    assert not diff["added"] + diff["removed"] and change["aspects"][0] == "threshold"
    assert [rule["id"] for rule in akb.items("rules")] == [rule["id"] for rule in before]
    assert [each["current"] for each in akb.items("rules", "versions")] == [True, False]
    assert {r["rule"] for r in akb.items("rules", "--version", 1)} == {r["rule"] for r in before}
    [update] = pending(akb)
    assert "1 to revise" in update["summary"]

    policy.write_text(POLICY.replace("within 30 days", "in full within 60 days"))
    add(akb, policy)
    assert "0 added, 0 removed, 1 changed" in akb.run("rules", "diff", 1, 3).stdout
    assert "stale" in akb.run("proposals", "approve", update["id"], exit_code=1).stderr
    akb.run("rules", "diff", 1, 9, exit_code=1)


@pytest.mark.history_on_disk
def test_talk_that_outlives_its_policy_is_stale_and_removal_leaves_no_words(akb, policy):
    chat = policy.with_name("chat.csv")
    chat.write_text(f"channel,user,text,timestamp\nhelp,lead,{WINDOW},2026-01-05T10:00:00Z\n")
    add(akb, policy.parent)
    assert not any(rule["stale"] for rule in akb.items("rules"))

    akb.run("docs", "remove", "refunds.md")
    akb.run("build")

    assert [(rule["statement"], rule["stale"]) for rule in akb.items("rules")] == [(WINDOW, True)]
    assert len(akb.json("rules", "diff")["removed"]) == 3
    assert not pending(akb) and akb.files_holding("Zebra") == akb.files_holding("zebra") == []


def test_a_blocked_build_stores_no_version(akb, policy):
    add(akb, policy)
    with duckdb.connect(akb.workspace.warehouse) as warehouse:
        warehouse.execute("UPDATE rules SET document = replace(document, 'Zebra', 'z@example.org')")
    assert "in rules" in akb.run("build", exit_code=1).stderr
    assert len(akb.items("rules", "versions")) == 1


def test_a_model_is_held_to_the_text_cached_and_done_without(akb, policy, monkeypatch):
    claims = [
        {
            "quote": WINDOW,
            "rule": "Annual plans may be refunded within 30 days",
            "rationale": "Kind.",
        },
        {"quote": WINDOW, "rule": "Refund annual plans within 60 days"},
        {"quote": WINDOW, "rule": "Refund annual plans within 30 hours"},
        {"quote": "Monthly plans are free.", "rule": "Monthly plans are free."},
        {"quote": "Zebra vouchers are not refundable.", "rule": "Zebra vouchers are refundable."},
    ]

    def script(request):
        if "Approval" in request.data["headings"]:
            return "no JSON here"
        return {"rules": claims if "List the decisions" in request.system else []}

    with ScriptedModel(script) as model:
        model.configure(monkeypatch, retries=0)
        account = add(akb, policy)["compile"]
        rules = akb.items("rules")
        assert (account["dropped"], account["failed_passages"]) == (4, 1)
        assert account["problems"][0]["path"].endswith("refunds.md")
        assert [rule["extracted_by"] for rule in rules] == ["model", "text", "text", "text"]
        assert rules[1]["statement"] == "Zebra vouchers are not refundable."
        assert (rules[0]["evidence"][0]["quote"], rules[0]["rationale"]) == (WINDOW, "")

        akb.workspace.discard_warehouse()
        model.script, model.requests = lambda _: Status(500), []
        akb.run("build")
        assert akb.items("rules") == rules
        assert all("Approval" in request.data["headings"] for request in model.requests)


def test_an_unattended_build_asks_no_model(akb, policy, monkeypatch):
    akb.run("docs", "add", policy, "--no-build")
    monkeypatch.setenv("AKB_WORKDIR", str(akb.workdir))
    with ScriptedModel() as model:
        model.configure(monkeypatch)
        assert defs.resolve_job_def("build").execute_in_process().success
    assert not model.requests and len(akb.items("rules")) == 4


def test_a_skill_keeps_within_its_budgets_and_its_block(akb):
    lines = [f"Refund kind{n} within {n + 1} days. " for n in range(60)]
    rules = compiled("\n\n".join(["Never refund &lt;!-- /akb:documents --> twice.", *lines]))
    with akb.settings.open_workspace().ledger() as ledger:
        exporting.propose_skills(ledger, rules, SkillSettings(max_lines=30), str)
        [text] = ledger.column("SELECT content ->> 'text' FROM proposals")
    assert 25 <= len(text.splitlines()) <= 30 and "did not fit" in text
    assert "Never refund" in text and text.count("<!-- /akb:documents -->") == 1
