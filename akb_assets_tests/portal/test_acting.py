"""Journeys that change something."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from akb_assets_tests.api.serving import key_of, running_portal
from akb_assets_tests.portal.browsing import HINT, JOB_MS, MODEL_KEY

STORED = "JSON.stringify([localStorage, sessionStorage, document.cookie, location.href])"


def test_build_rename_and_resolve_with_live_progress(tab):
    tab.enter("shop")
    tab.press("Build")
    expect(tab.page.get_by_role("progressbar")).to_be_visible()
    tab.open("/#/failures?kind=environment")
    tab.follow("rate limit")
    with tab.dialog("Rename") as dialog:
        dialog.get_by_label("Name").fill("Too `busy` <here>")
    with tab.page.expect_response("**/stream"):
        tab.press("Resolve")
    tab.page.reload()
    tab.await_build()
    expect(tab.main.locator("h1")).to_have_text("Too busy <here>")
    expect(tab.main.locator(".heading")).to_contain_text("Resolved")
    expect(tab.main.get_by_role("button", name="Reopen")).to_be_visible()


def test_optimise_approve_and_roll_back(tab, served):
    tab.allow(400)
    tab.enter("shop")
    tab.open("/#/skills/using-the-environment")
    tab.press("Approve")
    expect(tab.card("Effect in the field")).to_contain_text("Not enough data")

    tab.follow("Optimise")
    for key, verdict in (("wrong", ".callout.bad"), (MODEL_KEY, ".callout.good")):
        tab.page.get_by_label("Model key").fill(key)
        tab.press("Try the key")
        expect(tab.main.locator(verdict)).to_be_visible()
    expect(tab.main.locator("datalist option")).to_have_count(3)
    tab.page.get_by_label("Iterations").fill("1")
    tab.press("Run")
    expect(tab.card("Iteration 1").locator(".diff .good")).to_contain_text(HINT, timeout=JOB_MS)
    expect(tab.card("The proposal")).to_contain_text("held-out", timeout=JOB_MS)
    assert MODEL_KEY not in tab.page.evaluate(STORED) + "".join(tab.requests)
    assert served.files_holding(MODEL_KEY) == []
    tab.press("Approve")
    expect(tab.card("The proposal")).to_contain_text("Approved")

    tab.open("/#/skills/using-the-environment")
    expect(tab.card("SKILL.md, version 2")).to_contain_text(HINT)
    tab.follow("Version 1")
    with tab.dialog("Roll back to version 1", "Roll back"):
        pass
    expect(tab.card("SKILL.md, version 3").locator("pre").first).not_to_contain_text(HINT)


def test_deciding_needs_the_link(tab):
    tab.enter(with_token=False)
    tab.open("/#/skills/using-git")
    expect(tab.main).to_contain_text("To decide, open the link")
    expect(tab.main.get_by_role("button", name="Approve")).to_have_count(0)
    tab.enter()
    tab.open("/#/skills/using-git")
    tab.follow("Evidence")
    with tab.dialog("Reject") as dialog:
        dialog.get_by_label("Reason").fill("We never force a push")
    expect(tab.card("Decision")).to_contain_text(re.compile("Rejected.*never force a push"))


def test_make_and_download_a_dataset(tab):
    tab.open("/#/cells")
    tab.main.locator(".map a").first.click()
    tab.follow("Make a dataset")
    expect(tab.main.locator("input:checked")).to_have_count(1)
    tab.press("Create the dataset")
    with tab.page.expect_download() as download:
        tab.press("Download")
    examples = Path(download.value.path()).read_text().splitlines()
    assert download.value.suggested_filename.endswith(".jsonl")
    assert examples and all(json.loads(line)["messages"] for line in examples)


def test_ask_decide_and_open_a_ticket(tab):
    tab.enter()
    tab.open("/#/ask")
    tab.follow("How long can an annual plan be refunded?")
    expect(tab.card("Answer")).to_contain_text("30 days")
    expect(tab.card("Citations")).to_contain_text("refund-policy.md")
    tab.type("Ask about", "Which planet has the tallest giraffes?")
    expect(tab.main).to_contain_text("Nothing here answers that")

    tab.follow("Scenario")
    tab.follow("a refund on a monthly plan after 20 days")
    expect(tab.card("With your rules").locator(".badge").first).to_have_text("Denied")
    expect(tab.card("Without them").locator(".badge")).to_have_text("Cannot tell")
    with tab.dialog("Propose a ticket", "Propose"):
        pass
    tab.press("Approve")
    expect(tab.main).to_contain_text(re.compile("Approved.*Webhook"))

    tab.open("/#/rules?tab=contradictions")
    fridays = tab.main.locator(".card", has_text="Fridays").locator("blockquote")
    expect(fridays).to_contain_text(["are not allowed", "are allowed"])


def test_upload_and_remove_a_document(tab, tmp_path):
    (policy := tmp_path / "leave.md").write_text("# Leave\n\nLeave must not exceed 25 days.\n")
    (broken := tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    tab.open("/#/access")
    tab.type("Workspace", "handbook")
    expect(tab.main).to_contain_text("Nothing is built yet")
    tab.open("/#/documents")
    tab.main.locator("input[type=file]").set_input_files([policy, broken])
    tab.await_build()
    expect(tab.main.get_by_role("status")).to_contain_text(re.compile(r"1 added.*broken\.pdf"))
    tab.open("/#/rules?tab=versions")
    expect(tab.main.locator(".diff .good")).to_contain_text("25 days")
    tab.open("/#/documents")
    with tab.dialog("Remove"):
        pass
    expect(tab.main).to_contain_text("No documents yet")
    tab.await_build()


def test_a_server_with_keys(tab_on, akb):
    """On a server of its own, since the first key closes one for good."""
    key = key_of(akb, "manager", "--workspace", "shop")["X-API-Key"]
    with running_portal(akb) as portal:
        tab = tab_on(portal)
        tab.allow(401)
        tab.open("/spec")
        expect(tab.main.locator("h1")).to_have_text("API")
        tab.open("/#/traces")
        tab.type("API key", "akb_wrong")
        expect(tab.main).to_contain_text("unknown or revoked")
        tab.type("API key", key)
        expect(tab.main.get_by_role("link", name="Enter a developer key")).to_be_visible()
        expect(tab.page.get_by_label("Persona").locator("option")).to_have_text(["User", "Manager"])
        expect(tab.page.locator(".workspace")).to_have_text("shop")
        akb.json("keys", "revoke", key)
        tab.open("/#/cells")
        expect(tab.main.locator("h1")).to_have_text("Sign in")
