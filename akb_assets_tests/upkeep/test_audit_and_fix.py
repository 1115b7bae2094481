from pathlib import Path
from typing import get_args

import pytest

from akb_assets.documents import library as documents
from akb_assets.failures import curation
from akb_assets.skills import library
from akb_assets.store.snapshots import Snapshot, pointer_of
from akb_assets.upkeep.duplicates import of_documents
from akb_assets.upkeep.records import FaultKind
from akb_assets.upkeep.repairs import with_field
from akb_assets.upkeep.run import maintain
from akb_assets_tests.api.serving import TOKEN, client_of
from akb_assets_tests.driving import write_lines
from akb_assets_tests.scripted_model import ScriptedModel
from akb_assets_tests.upkeep.planting import LOCKED, SHIPPING, add_documents, add_skill, failing


def run(akb, stage):
    """As the schedule does, with no build of its own."""
    return maintain(akb.settings, akb.workspace, stage)[0]


def pending(akb):
    found = akb.items("proposals", "list", "--pending")
    return {each["target"]: each["id"] for each in found if each["kind"] == "fix"}


def state(akb):
    with akb.workspace.ledger() as ledger:
        skills = {name: each.text for name, each in library.current_versions(ledger).items()}
        merges = curation.merges(ledger.pins(curation.PIN))
    return skills, merges, akb.ledger_rows("SELECT document_id, given_hash, text FROM documents")


def test_a_sound_workspace_has_no_faults_and_gets_no_proposals(sound):
    reports = {each["stage"]: each for each in sound.items("maintain")}
    assert len(reports) == 6
    assert (reports["audit"]["items"], reports["fix"]["items"], pending(sound)) == ([], [], {})


def test_the_audit_finds_every_planted_fault_and_no_other(faulty):
    segment = next(faulty.workspace.segments.glob("*.parquet"))
    segment.write_bytes(segment.read_bytes()[:-40])
    before = state(faulty)

    report = run(faulty, "audit")

    assert report.counts == {
        "damage": 1,
        "contradiction": 1,
        "lost_evidence": 2,
        "invalid_skill": 1,
        "duplicate_mode": 1,
        "duplicate_document": 2,
        "inconsistent_name": 3,
        "overlapping_skills": 1,
        "long_skill": 1,
        "duplicate_rule": 1,
    }
    assert [item.kind for item in report.items[:10]] == list(get_args(FaultKind))
    assert state(faulty) == before


def test_evidence_whose_episode_is_gone_is_found(sound):
    with sound.workspace.ledger() as ledger:
        ledger.execute("DELETE FROM entries WHERE episode_id = 'stamp-1'")
    report = run(sound, "audit")
    assert report.counts["lost_evidence"] == 1
    assert "stamp-1" not in repr(report)


def test_merges_and_deletions_wait_for_approval_and_can_be_undone(faulty):
    before = state(faulty)
    assert run(faulty, "fix").counts == {"repaired": 1, "proposed": 5, "waiting": 1}
    assert state(faulty) == before
    fixes = pending(faulty)
    assert run(faulty, "fix").counts["proposed"] == 0

    for each in fixes.values():
        faulty.run("proposals", "approve", each)
    assert all(now != then for now, then in zip(state(faulty), before, strict=True))
    assert run(faulty, "fix").counts["proposed"] == 0
    faulty.run("maintain", "fix")
    left = run(faulty, "audit").counts
    assert not left.keys() & {"duplicate_mode", "duplicate_document", "lost_evidence"}
    assert (run(faulty, "fix").items, pending(faulty)) == ([], {})
    assert max(mode.support for mode in Snapshot.current(faulty.workspace).modes.values()) == 8

    first, *others = fixes.values()
    client = client_of(faulty)
    approver = {"X-Approval-Token": TOKEN}
    for each in others:
        assert client.post(f"/v1/proposals/{each}/undo", headers=approver).status_code == 200
        assert client.post(f"/v1/proposals/{each}/undo", headers=approver).status_code == 409
    faulty.run("maintain", "--undo", first)
    assert state(faulty) == before
    assert max(mode.support for mode in Snapshot.current(faulty.workspace).modes.values()) == 5
    assert run(faulty, "fix").counts["proposed"] == 0


def test_a_rejected_fix_does_not_come_back_when_its_surroundings_change(faulty, tmp_path):
    run(faulty, "fix")
    for each in pending(faulty).values():
        faulty.run("proposals", "reject", each)
    add_documents(faulty, tmp_path / "late", third=SHIPPING)

    run(faulty, "fix")

    [proposal] = pending(faulty).values()
    shown = faulty.json("proposals", "show", proposal)
    assert len(shown["content"]["changes"]) == 1
    assert "third.md" in shown["summary"]


def test_a_retired_copy_stays_retired_when_its_folder_is_added_again(sound, tmp_path):
    add_documents(sound, tmp_path / "twice", copy=SHIPPING)
    sound.run("proposals", "approve", run(sound, "fix").items[0].id)
    add_documents(sound, tmp_path / "twice", copy=SHIPPING)
    assert run(sound, "audit").items == []


DATED = "---\ndate: {}\n---\n" + SHIPPING
CLAIM = "In the weeks before a public holiday, at every depot north of the river, the toll {}."
LONGER = SHIPPING + "Ask the foreman.\n"


@pytest.mark.parametrize(
    ("added", "retired"),
    [
        ({"rules copy": SHIPPING, "rules": SHIPPING}, "rules copy"),
        ({"rules (1)": LONGER, "rules": SHIPPING}, "rules (1)"),
        ({"backup_rules": DATED.format("2026-05-01"), "rules": SHIPPING}, "backup_rules"),
        ({"copy-editing 2": SHIPPING, "copy-editing": SHIPPING}, "copy-editing 2"),
        ({"rules": SHIPPING, "later": LONGER}, "later"),
        ({"rules": DATED.format("2024-01-01"), "later": DATED.format("2026-05-01")}, "later"),
        (
            {"rules": DATED.format("2024-01-01"), "new": DATED.format("2026-05-01") + "Ask."},
            "rules",
        ),
        ({"rises": CLAIM.format("rises"), "falls": CLAIM.format("falls")}, None),
        ({"rises": CLAIM.format("rises"), "again": CLAIM.format("rises")}, "again"),
        ({"LICENSE": SHIPPING, "COPYING": LONGER}, None),
    ],
)
def test_the_original_stays_and_the_copy_goes(akb, tmp_path, added, retired):
    for position, (name, text) in enumerate(added.items()):
        add_documents(akb, tmp_path / f"folder{position}", **{name: text})
    with akb.workspace.ledger() as ledger:
        gone = [documents.get(ledger, fault.id).source for fault in of_documents(ledger, 0.8)]
    assert [Path(source).stem for source in gone] == ([retired] if retired else [])


@pytest.mark.history_on_disk
def test_a_proposal_names_what_would_be_retired_and_what_would_be_lost(sound, tmp_path):
    add_documents(sound, tmp_path / "more", longer=LONGER, **dict.fromkeys("abcd", SHIPPING))
    near, copies = (item.text for item in run(sound, "fix").items)
    assert '1 line of its own: "Ask the foreman".' in near
    assert copies.startswith("Retire 4 copies?") and copies.endswith("names 1 more.")
    assert sum(f"more/{name}.md says nothing" in copies for name in "abcd") == 3
    sound.run("docs", "remove", "longer.md", "--yes", "--no-build")
    assert not sound.files_holding("foreman")


def test_records_of_one_file_that_share_a_template_are_no_copies(akb, tmp_path):
    records = [{"text": f"{SHIPPING}This holds in {town}."} for town in ("Bergen", "Tromso")]
    akb.run("docs", "add", write_lines(tmp_path / "depots.jsonl", records), "--no-build")
    with akb.workspace.ledger() as ledger:
        assert ledger.value("SELECT count(*) FROM documents") == 2
        assert not list(of_documents(ledger, 0.8))


def test_a_fix_is_refused_and_withdrawn_once_its_documents_differ(sound, tmp_path):
    add_documents(sound, tmp_path / "twice", copy=SHIPPING)
    proposal = run(sound, "fix").items[0].id
    add_documents(sound, tmp_path / "twice", copy="Now it is about something else.")
    assert "has changed" in sound.run("proposals", "approve", proposal, exit_code=1).output
    run(sound, "fix")
    assert pending(sound) == {}
    assert "Only an approved" in sound.run("maintain", "--undo", proposal, exit_code=2).output


def test_a_damaged_snapshot_is_built_anew(sound):
    (sound.workspace.snapshots / pointer_of(sound.workspace).file).write_bytes(b"garbage")
    reports = {each["stage"]: each for each in sound.items("maintain")}
    assert (reports["audit"]["counts"], reports["fix"]["counts"]["repaired"]) == ({"damage": 1}, 1)
    assert sound.json("verify")["passed"]


def test_repairing_a_snapshot_withdraws_no_fix_that_the_audit_could_not_check(faulty):
    run(faulty, "fix")
    waiting = pending(faulty)
    (faulty.workspace.snapshots / pointer_of(faulty.workspace).file).write_bytes(b"garbage")
    faulty.run("maintain", "fix")
    assert pending(faulty) == waiting


def test_a_gap_that_has_an_answer_now_is_closed(sound):
    with sound.workspace.ledger() as ledger:
        question = "When do parcels leave the depot?"
        ledger.execute("INSERT INTO gaps VALUES ('g', ?, 1, '', '', NULL)", question)
    report = run(sound, "analyze")
    assert "question" not in report.counts and "Closed 1 question" in report.summary
    assert sound.items("gaps") == []


def test_removing_a_document_takes_its_words_out_of_the_reports(faulty):
    assert "within 14 days" in repr(run(faulty, "audit"))
    faulty.run("docs", "remove", "returns.md", "--yes", "--no-build")
    assert "14 days" not in faulty.run("maintain", "--last", "--json").stdout


def test_a_model_finds_a_looser_twin_and_writes_a_missing_description(sound, tmp_path, monkeypatch):
    looser = LOCKED.replace("refused", "has declined").replace("lapsed", "ended")
    sound.run("build", write_lines(tmp_path / "l.jsonl", failing("loose", "post_entry", looser, 3)))
    add_skill(sound, "mute", "---\nname: mute\n---\n\nSweep the bay.\n")
    assert run(sound, "fix").items == []

    answer = {"same_cause": True, "description": "Use when: sweeping."}
    with ScriptedModel(lambda _: answer) as model:
        model.configure(monkeypatch)
        run(sound, "fix")
        assert (run(sound, "fix").model_calls, len(model.requests)) == (0, 2)

    fixes = pending(sound)
    monkeypatch.setenv("AKB_UPKEEP__USE_MODEL", "false")
    run(sound, "fix")
    assert pending(sound) == fixes
    assert sorted(target.split()[0] for target in fixes) == ["describe_skill", "merge_mode"]
    sound.run("proposals", "approve", fixes["describe_skill mute"])
    assert 'description: "Use when: sweeping."' in state(sound)[0]["mute"]


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("name: old\nlicense: MIT\n", "name: new\nlicense: MIT\n"),
        ("name: >\n  old\n  one\nlicense: MIT\n", "name: new\nlicense: MIT\n"),
        ("license: MIT\n", "name: new\nlicense: MIT\n"),
        ("{name: old}\n", None),
    ],
)
def test_one_field_of_the_front_matter_is_set_or_nothing_is(head, expected):
    wanted = expected and f"---\n{expected}---\nname: body\n"
    assert with_field(f"---\n{head}---\nname: body\n", "name", "new") == wanted


@pytest.mark.parametrize("decision", [None, "approve", "reject"])
@pytest.mark.parametrize("erased", ["zanzibar.md", "shipping.md"])
@pytest.mark.history_on_disk
def test_an_erased_documents_name_leaves_its_fix(sound, tmp_path, decision, erased):
    add_documents(sound, tmp_path / "more", zanzibar=SHIPPING)
    [fix] = [each for each in run(sound, "fix").items if each.kind == "proposed"]
    assert erased in fix.text
    if decision:
        sound.run("proposals", decision, fix.id)
    sound.run("docs", "remove", erased, "--no-build")
    assert (sound.files_holding(erased), pending(sound)) == ([], {})
