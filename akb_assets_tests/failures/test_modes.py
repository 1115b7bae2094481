"""Modes as the user meets them: listed, decided on, and matched against new runs."""

import json

import pytest

from akb_assets.errors import UsageError
from akb_assets.failures import curation
from akb_assets.store.snapshots import Snapshot
from akb_assets_tests.driving import episode, step, write_lines

LOOK = step("get_order", {"order_id": 7}, "total 12")
ASK = "Refund my order number seven please"


def named(akb, words):
    return next(mode for mode in akb.items("failures", "--all") if words in mode["name"])


def refund(amount):
    return step("send_refund", {"amount": amount})


def test_every_mode_is_whole_and_points_to_its_evidence(built):
    episodes, modes = built.episodes(), built.items("failures")
    assert {mode["kind"] for mode in modes} == {
        *("tool_error", "behaviour", "silent", "user_correction", "environment")
    }
    for mode in modes:
        assert all(
            mode[part] for part in ("name", "root_cause", "failing_sequence", "anti_pattern")
        )
        assert len({each["episode_id"] for each in mode["evidence"]}) == mode["support"]
        for each in mode["evidence"]:
            assert episodes[each["episode_id"]]["turns"][each["turn"]]["role"] == "assistant"
    advice = "run `uv run pytest` instead"
    best = named(built, "pytest")["recoveries"][0]
    assert best == {"action": advice, "worked": 10, "tried": 10, "advice": advice}


def test_decisions_survive_a_rebuild_from_nothing(built):
    renamed, muted = named(built, "pytest"), named(built, "GPU")
    merged, kept = named(built, "without an upstream"), named(built, "remote has moved")
    built.run("failures", "rename", renamed["id"], "[bold]No pytest")
    built.run("failures", "mute", muted["id"])
    built.run("failures", "merge", merged["id"], kept["id"])
    built.run("failures", "merge", kept["id"], merged["id"], exit_code=2)
    built.workspace.discard_warehouse()

    built.run("build")

    modes = {mode["id"]: mode for mode in built.items("failures")}
    assert "[bold]No pytest" in built.run("failures", renamed["id"]).stdout
    assert muted["id"] not in json.dumps([list(modes), built.items("cells")])
    assert modes[kept["id"]]["occurrences"] == kept["occurrences"] + merged["occurrences"]
    assert built.json("failures", merged["id"])["id"] == kept["id"]


def test_a_chain_of_merges_cannot_be_closed_into_a_ring(built):
    first, second, third = (mode["id"] for mode in built.items("failures")[:3])
    snapshot = Snapshot.current(built.workspace)
    with built.workspace.ledger() as ledger:
        curation.merge(ledger, snapshot.mode(first), snapshot.mode(second))
        curation.merge(ledger, snapshot.mode(second), snapshot.mode(third))
        with pytest.raises(UsageError):
            curation.merge(ledger, snapshot.mode(second), snapshot.mode(first))
        assert curation.merges(ledger.pins(curation.PIN)) == {first: third, second: third}


def test_a_resolved_mode_reopens_for_a_new_occurrence_and_not_an_old_log(built, tmp_path):
    mode_id = built.json("failures", "resolve", named(built, "pytest")["id"])["id"]
    fails = step("bash", "pytest", "pytest: command not found", error=True)
    for name, year, status in (("old", 2001, "resolved"), ("new", 2099, "reopened")):
        run = episode(name, fails, started_at=f"{year}-01-01T00:00:00Z")
        built.run("build", write_lines(tmp_path / name, [run]))
        assert built.json("failures", mode_id)["status"] == status


@pytest.mark.parametrize(
    ("error", "name"),
    [
        ("zsh: command not found: pytest", "`pytest` is not installed"),
        ("fatal: The current branch fix/x has no upstream branch.", "A new branch is pushed"),
        ("zsh: command not found: terraform", None),
        ("the moon is made of cheese", None),
    ],
)
def test_one_error_finds_its_mode(built, error, name):
    found = built.items("diagnose", "--error", error)
    assert found[0]["name"].startswith(name) if name else found == []


def test_a_run_is_judged_against_the_other_runs_of_its_task(akb, tmp_path):
    kinds = {
        "good": ("success", [LOOK, refund(12)]),
        "skips": ("failure", [LOOK]),
        "wrong": ("failure", [LOOK, refund(99)]),
    }
    known = [
        episode(f"{name}-{n}", *steps, request=ASK, outcome=outcome)
        for name, (outcome, steps) in kinds.items()
        for n in range(12 if name == "good" else 6)
    ]
    akb.run("build", write_lines(tmp_path / "known.jsonl", known))
    new = [episode(name, *steps, request=f"{ASK.lower()}!") for name, (_, steps) in kinds.items()]

    good, skips, wrong = akb.items("diagnose", write_lines(tmp_path / "new.jsonl", new))

    assert (good["likely_failed"], good["findings"]) == (False, [])
    assert skips["likely_failed"] and wrong["likely_failed"]
    left_out = akb.json("failures", skips["findings"][0]["mode_id"])
    assert left_out["name"] == "Failed runs leave out `send_refund`"
    assert 0 < left_out["effect"]["interval"][0] < left_out["effect"]["failure_rate_difference"]
    assert "amount" in wrong["findings"][0]["explanation"]
    assert wrong["findings"][0]["turn"] == 3
    assert len(akb.episodes()) == len(known)


def test_a_mode_tells_what_episodes_share_and_nothing_of_one(akb, tmp_path):
    def run(name):
        return episode(
            name,
            step("bash", "make seed", "Error: DB_NAME is not set", error=True),
            step("bash", f"DB_NAME={name} make seed"),
            step("bash", "pytest", "No module named 'shop'", error=True),
            step("bash", "PYTHONPATH=src pytest", "2 passed"),
            step("bash", "make migrate", "error: schema drift detected", error=True),
            step("bash", f"./mend_{name}.sh"),
            step("bash", "make migrate"),
            step("book_slot", {"day": "02/03/2026"}, "Invalid date format", error=True),
            step("book_slot", {"day": "2026-03-02"}),
            step(
                "bash", f"rm {name}.py", f"rm: cannot remove '{name}.py': No such file", error=True
            ),
            step("bash", f"rm -rf {name}.py"),
            task_id=name,
        )

    names = ("quince", "medlar", "damson")
    akb.run("build", write_lines(tmp_path / "runs.jsonl", map(run, names)))
    modes = [{**mode, "evidence": []} for mode in akb.items("failures")]

    assert not any(name in json.dumps(modes) for name in names)
    assert {mode["recovery"] for mode in modes} == {
        "run `make seed` again with `DB_NAME`",
        "run `pytest` again with `PYTHONPATH=src`",
        "call `book_slot` again with a different `day` (as `YYYY-MM-DD`)",
        "run `rm` again with `-f`",
        None,
    }
    assert named(akb, "date")["error_text"] == "Invalid date format"
    [pasted] = akb.items(
        "diagnose", "--error", "i keep getting schema drift detected, any idea why"
    )
    assert pasted["id"] == named(akb, "drift")["id"]


def test_the_swe_bench_runs_give_the_modes_that_their_owner_would_name(akb, corpus):
    runs = corpus / "traces/swebench-gemini"
    report = akb.json("build", runs / "trajs", "--outcomes", runs / "results_summary.json")
    top = {mode["signature"]: mode["recovery"] for mode in akb.items("failures")[:10]}
    assert report["episodes"] == report["ingest"]["outcomes"]["joined"] == 306
    assert all(check["passed"] for check in report["checks"])
    assert top["pytest is not installed"] == "run `bin/test` instead"
    assert "exactly one action" in top["the reply does not hold exactly one action"]
