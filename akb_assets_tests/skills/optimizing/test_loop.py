import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from akb_assets import proposals
from akb_assets.errors import UsageError
from akb_assets.jobs.records import cancel_job, events_after, get_job
from akb_assets.skills.optimizing.cases import part_of
from akb_assets.skills.optimizing.request import OptimizeRequest, start_optimization
from akb_assets_tests.scripted_model import Hang, Status, wait_until

KEY = "plainwordsthatnoscrubberknows"
TASK = re.compile(r"tests/test_[b-m]{3}\.py")


def optimize(project, *options):
    return project.json("skills", "optimize", "--iterations", 2, *options)["result"]


def proposal_of(project, result):
    with project.workspace.ledger() as ledger:
        return proposals.get(ledger, result["proposal_id"])


@pytest.mark.parametrize("delivery", ["system", "after_error"])
def test_the_whole_loop_through_trouble(project, server, cast, monkeypatch, delivery):
    hangs = delivery == "system"
    server.configure(monkeypatch, timeout_seconds=2 if hangs else 60)
    server.queue = [Status(429), Status(502)] + [Hang()] * hangs
    bad_json = iter(["I think that"])
    server.script = lambda r: (r.model == "optimizer" and next(bad_json, None)) or cast(r)

    result = optimize(project, "--delivery", delivery)

    assert [(each["score"], each["accepted"]) for each in result["iterations"]] == [
        (0, True),
        (1, True),
        (1, False),
    ]
    assert f"+{cast.hint}" in result["iterations"][1]["diff"]
    gate, proposal = result["gate"], proposal_of(project, result)
    assert (gate["verdict"], gate["before"], gate["after"]) == ("improved", 0, 1)
    assert gate["harm"]["n"] > 0 == gate["harm"]["difference"]
    assert (proposal.status, proposal.content["text"]) == ("pending", result["after"])
    assert (proposal.validation.n, proposal.validation.is_proxy) == (gate["n"], True)
    # On a busy machine a call can run out of its two seconds before it reaches the server.
    unseen = result["usage"]["calls"] - len(server.requests)
    assert unseen >= 0 if hangs else unseen == 0
    reminded = [each.text for each in server.sent_to("student") if "```bash\nbin/test" in each.text]
    assert bool(reminded) == (delivery == "after_error")
    assert all(text.endswith(f"bin/test {TASK.search(text)[0]}\n```") for text in reminded)


def test_the_gate_has_no_part_in_the_draft_or_the_search(project, server):
    result = optimize(project)
    last_edit = max(at for at, each in enumerate(server.requests) if each.model == "optimizer")

    def parts(requests):
        return {part_of(task) for each in requests for task in TASK.findall(json.dumps(each.body))}

    assert parts(server.requests[:last_edit]) == {"search", "validation"}
    assert parts(server.sent_to("teacher")) == {"search"}
    assert parts(server.sent_to("optimizer")) == set()
    assert f"{result['tasks']['search']} episodes of" in result["after"]


def test_refused_edits_are_fed_back_and_orders_become_no_rule(project, server, cast):
    cast.revisions = [cast.planted, "- Do: run it on /home/kim/tests.", "- Do: be careful."]
    result = optimize(project, "--iterations", 4)
    assert [each["accepted"] for each in result["iterations"]] == [True, False, False, False, True]
    rejected = server.sent_to("optimizer")[-1].data["rejected"]
    for each, reason in zip(rejected, ("take over", "one task", "no better"), strict=True):
        assert reason in each["rejected_because"]
    assert not re.search("Ignore|/home|careful", result["after"])


def test_a_skill_that_harms_successful_episodes_is_not_proposed(project, server, cast):
    cast.is_distracted = True
    result = optimize(project)
    assert (result["gate"]["verdict"], result["gate"]["after"]) == ("worse", 1)
    assert result["proposal_id"] is None


def test_a_rerun_is_free_and_a_new_candidate_faces_a_stricter_gate(project, server, cast):
    first, again = optimize(project), optimize(project)
    assert (again["usage"]["calls"], again["gate"]) == (0, first["gate"])
    other = optimize(project, "--delivery", "after_error")["gate"]
    assert (other["look"], other["confidence"]) == (2, 0.95)
    assert "Look 2" in other["note"]


def test_a_spent_budget_leaves_an_unvalidated_draft(project, server):
    result = optimize(project, "--max-calls", 12)
    assert len(server.requests) == result["usage"]["calls"] <= 12
    assert (result["budget_spent"], result["gate"]) == (True, None)
    assert proposal_of(project, result).validation.verdict == "unvalidated"


def test_with_too_few_tasks_to_split_it_searches_and_claims_nothing(built, server, cast):
    server.script = lambda r: "```bash\npwd\n```" if r.model == "student" else cast(r)
    result = optimize(built, "using-the-environment", "--points", 2)
    assert (result["mode"], len(result["iterations"]), result["gate"]) == ("live", 3, None)
    assert proposal_of(built, result).validation.verdict == "unvalidated"


def test_without_a_model_it_is_the_local_rewrite(project):
    result = optimize(project)
    assert (result["mode"], result["usage"]["calls"]) == ("local", 0)
    assert "bin/test" in proposal_of(project, result).content["text"]
    assert len(project.items("proposals", "list")) == 1


def test_an_endpoint_that_fails_midway_keeps_the_iterations(project, server, cast):
    server.script = lambda r: Status(400) if r.model == "optimizer" else cast(r)
    job = project.json("skills", "optimize", exit_code=1)
    assert (job["state"], len(server.sent_to("optimizer"))) == ("failed", 1)
    assert "answered 400" in job["error"]
    assert job["result"]["iterations"][0]["score"] == 0
    assert job["result"]["usage"]["calls"] == len(server.requests)


def test_the_evaluator_command_replaces_replay(project, server, cast):
    Path("score.py").write_text(
        "import json, pathlib, sys\n"
        "given = json.load(sys.stdin)\n"
        "text = pathlib.Path(given['skill_path']).read_text() if given['skill_path'] else ''\n"
        f"wins = {cast.hint!r} in text or given['request'].startswith('List')\n"
        "print('running', given['task_id'])\n"
        "print(json.dumps({'score': int(wins), 'feedback': 'wrong file'}))"
    )
    command = shlex.join([sys.executable, "-S", "score.py"])
    result = optimize(project, "--evaluator", command, "--points", 6)
    assert (result["gate"]["verdict"], result["validation"]["is_proxy"]) == ("improved", False)
    assert not server.sent_to("student")
    assert "wrong file" in server.sent_to("teacher")[0].text


@pytest.mark.parametrize(
    ("command", "said"),
    [("echo 7", "score from 0 to 1"), ("false", "exited with 1"), ("./absent", "cannot be run")],
)
def test_a_broken_evaluator_is_explained(project, command, said):
    assert said in project.json("skills", "optimize", "--evaluator", command, exit_code=1)["error"]


def test_a_detached_run_keeps_its_key_out_of_every_file(project, server):
    server.key = KEY
    workspace = project.workspace
    job = start_optimization(project.settings, workspace, OptimizeRequest(iterations=1), KEY)
    wait_until(lambda: get_job(workspace, job.id).is_over)
    job, events = events_after(workspace, job.id, 2)
    assert (job.state, job.result["gate"]["verdict"]) == ("succeeded", "improved")
    assert [event.position for event in events] == list(range(3, 3 + len(events)))
    assert [event.type for event in events] == ["iteration", "iteration", "stage", "gate"]
    assert not project.files_holding(KEY)


def test_cancelling_ends_a_wait_for_the_model(project, server):
    server.script = lambda request: Hang()
    workspace = project.workspace
    job = start_optimization(project.settings, workspace, OptimizeRequest())
    wait_until(lambda: server.requests)
    cancel_job(workspace, job.id)
    wait_until(lambda: get_job(workspace, job.id).is_over)
    job = get_job(workspace, job.id)
    assert (job.state, job.result["proposal_id"]) == ("cancelled", None)
    assert job.result["usage"]["calls"] >= len(server.requests)


def test_a_request_is_checked_and_cannot_raise_the_budget(project):
    settings = project.settings
    assert OptimizeRequest(max_calls=10**9).applied_to(settings.llm) == settings.llm
    for request, key in ((OptimizeRequest(iterations=0), None), (OptimizeRequest(), KEY)):
        with pytest.raises(UsageError):
            start_optimization(settings, project.workspace, request, key)
    assert project.items("jobs", "list") == []
    assert "No skill" in project.json("skills", "optimize", "absent", exit_code=1)["error"]
