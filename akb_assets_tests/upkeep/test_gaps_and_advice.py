import json
import subprocess
from dataclasses import replace

import dagster as dg
import pytest
from jsonschema import validate

from akb_assets.definitions import defs
from akb_assets.defs.upkeep import weekly_upkeep
from akb_assets.errors import UsageError
from akb_assets.failures.catalogue import KNOWN
from akb_assets.research.queries import local_queries
from akb_assets.search.scrubbing import prose_cleaner
from akb_assets.settings import load_settings
from akb_assets.upkeep import analysis, auditing, history
from akb_assets.upkeep.config_diff import config_diff
from akb_assets.upkeep.records import STAGES
from akb_assets.upkeep.run import LOG_NAME, maintain, open_upkeep
from akb_assets.upkeep.tool_advice import REMEDIES
from akb_assets_tests.api.serving import client_of
from akb_assets_tests.driving import episode, step, write_lines
from akb_assets_tests.scripted_model import ScriptedModel, Status
from akb_assets_tests.upkeep.planting import add_documents, failing

QUESTION = "Which zeppelin moors in Trondheim?"
ASSETS = ("gaps", "research", "curation", "audit", "fixes", "advice")


def materialised(result):
    return [each.asset_key.to_user_string() for each in result.get_asset_materialization_events()]


def report_of(akb, stage):
    return akb.items("maintain", stage)[0]


def patched(folder, diff):
    subprocess.run(["patch", "-p1", "--binary"], input=diff.encode(), cwd=folder, check=True)
    return load_settings(config=folder / "akb.toml")


def test_every_kind_of_gap_is_found_and_the_advice_loads(sound, tmp_path):
    old = "---\ndate: 2015-03-01\n---\n# Faxes\n\nOrders must be sent by fax.\n"
    badges = "Badges EMP-48211, EMP-48377 and EMP-59120 open the cold rooms."
    add_documents(sound, tmp_path / "old", faxes=old, badges=badges)
    missing = step("bash", "pytest", "bash: pytest: command not found", error=True)
    cured = [missing, step("bash", "pip install pytest"), step("bash", "pytest", "3 passed")]
    asks = ["Translate the poem", "Translate this poem now", "Translate a short poem"]
    records = [
        *failing(
            "doomed", "mint_coin", "Error: the die cracked", 10, outcome="failure", topic="mint"
        ),
        *(episode(f"cured-{n}", *cured, task_id=f"t{n}", topic="qa") for n in range(4)),
        *(episode(f"poem-{n}", request=asks[n % 3]) for n in range(24)),
    ]
    sound.run("build", write_lines(tmp_path / "more.jsonl", records))
    sound.run("ask", QUESTION)

    gaps, advice = report_of(sound, "analyze"), report_of(sound, "advise")

    kinds = {"no_recovery", "no_skill", "question", "no_success", "old_rules", "unused_skill"}
    assert set(gaps["counts"]) == kinds
    costs = [gap["cost"] for gap in gaps["gaps"]]
    assert (gaps["gaps"][0]["kind"], costs[0]) == ("no_success", 10)
    assert 'start with "`mint_coin` fails' in gaps["items"][0]["text"]
    assert costs == sorted(costs, reverse=True)
    assert {item["kind"] for item in advice["items"]} == {
        "scrub_pattern",
        "topic",
        "outcomes",
        "tool",
    }
    for private in ("48211", "doomed-", "cured-", "Post the entry"):
        assert private not in json.dumps([gaps, advice])
    assert not (tmp_path / "akb.toml").exists()
    settings = patched(tmp_path, advice["diff"])
    assert "48211" not in prose_cleaner(settings, sound.workspace)(badges)
    assert any("poem" in words for words in settings.topics.values())
    assert report_of(sound, "advise")["diff"] == ""


@pytest.mark.parametrize(
    "before",
    [
        "",
        "min_support = 3",
        '# mine\r\n[scrub]\r\nnames = ["Ottoline Brackwater"]\r\n',
        '[scrub]\nnames = ["Ottoline Brackwater"]\n[scrub.patterns]\nbadge = "B-[0-9]+"\n',
        "upkeep = {keep_reports = 4}\n",
    ],
)
def test_a_diff_applies_keeps_the_rest_and_shows_no_listed_name(akb, tmp_path, before):
    (tmp_path / "akb.toml").write_bytes(before.encode())
    old = akb.settings
    values = {
        ("min_support",): 4,
        ("scrub", "patterns", "x"): r"X\d+",
        ("upkeep", "similarity"): 0.9,
    }

    diff = config_diff(old, values, prose_cleaner(old, old.open_workspace()))

    new = patched(tmp_path, diff)
    assert "Ottoline" not in diff
    assert new.min_support == 4
    assert new.scrub == replace(old.scrub, patterns=old.scrub.patterns | {"x": r"X\d+"})
    assert new.upkeep == replace(old.upkeep, similarity=0.9)


@pytest.mark.parametrize(
    ("before", "why"),
    [
        ('scrub = {names = ["Ottoline Brackwater"]}\n', "personal data"),
        ("scrub.ner = false\n", "layout"),
    ],
)
def test_there_is_no_diff_rather_than_a_leaking_or_a_wrong_one(akb, tmp_path, before, why):
    (tmp_path / "akb.toml").write_text(before)
    clean = prose_cleaner(akb.settings, akb.settings.open_workspace())
    with pytest.raises(UsageError, match=why):
        config_diff(akb.settings, {("min_support",): 4, ("scrub", "patterns", "x"): "X1"}, clean)


def test_the_owners_decisions_move_the_thresholds(sound, tmp_path):
    for n in range(3):
        text = " ".join(f"word{n}x{at}" for at in range(60))
        add_documents(sound, tmp_path / "pairs", **{f"a{n}": text, f"b{n}": f"{text} and more"})
    for item in report_of(sound, "fix")["items"]:
        sound.run("proposals", "reject", item["id"])

    similarity = patched(tmp_path, report_of(sound, "advise")["diff"]).upkeep.similarity

    assert similarity == 0.98


def test_advice_reads_the_reports_of_earlier_days(faulty, monkeypatch):
    def lasting():
        kinds = {item["kind"] for item in report_of(faulty, "advise")["items"]}
        return kinds & {"growing_gap", "lasting_fault"}

    for day in ("2026-01-05", "2026-01-12", "2026-01-19"):
        assert lasting() == set()
        monkeypatch.setattr("akb_assets.upkeep.run.now", lambda day=day: f"{day}T04:00:00+00:00")
        faulty.run("ask", QUESTION)
        for stage in ("analyze", "audit", "analyze"):
            maintain(faulty.settings, faulty.workspace, stage)
    assert lasting() == {"growing_gap", "lasting_fault"}


def test_reports_are_bounded_logged_and_shown_again(sound, monkeypatch):
    monkeypatch.setenv("AKB_UPKEEP__KEEP_REPORTS", "2")
    assert "No reports yet" in sound.run("maintain", "--last").stdout
    last = [report_of(sound, "analyze") for _ in range(3)][-1]

    assert sound.items("maintain", "--last") == [last]
    assert last["items"][0]["command"] in sound.run("maintain", "--last").stdout
    assert client_of(sound).get("/v1/upkeep?stage=analyze").json()["total"] == 2
    lines = map(json.loads, (sound.workspace.derived / LOG_NAME).read_text().splitlines())
    events = [(line["stage"], line["event"]) for line in lines]
    assert events == [("analyze", "started"), ("analyze", "finished")] * 3


def test_a_model_is_paid_only_when_someone_asks_and_may_fail(sound, monkeypatch):
    def questions(is_unattended):
        with open_upkeep(sound.settings, sound.workspace, is_unattended=is_unattended) as upkeep:
            report = upkeep.run("analyze")
        return {gap.question for gap in report.gaps}, len(report.problems)

    def phrases(request):
        return {"phrases": [{"id": each["id"], "search_phrase": "better"} for each in request.data]}

    local, _ = questions(False)
    with ScriptedModel(phrases) as model:
        model.configure(monkeypatch, retries=0)
        assert (questions(True), model.requests) == ((local, 0), [])
        model.queue.append(Status(500))
        assert questions(False) == (local, 1)
        assert questions(False) == questions(True) == ({"better"}, 0)
        assert len(model.requests) == 2


def test_dagster_runs_the_same_stages_apart_from_the_build_or_after_it(sound, monkeypatch):
    monkeypatch.setenv("AKB_WORKDIR", str(sound.workdir))
    build, upkeep = (defs.resolve_job_def(name) for name in ("build", "upkeep"))
    built, kept = (job.asset_layer.executable_asset_keys for job in (build, upkeep))
    assert dg.AssetKey("audit") in kept and not built & kept
    [request] = weekly_upkeep(dg.build_schedule_context())

    assert upkeep.execute_in_process(run_config=request.run_config).success
    assert defs.resolve_implicit_global_asset_job_def().execute_in_process().success

    with sound.workspace.ledger() as ledger:
        for stage in STAGES:
            assert [each.failed for each in history.reports(ledger, stage)] == [False, False]
        assert [each.items for each in history.reports(ledger, "audit")] == [[], []]


def test_the_assets_form_a_chain_and_one_can_run_alone(sound, monkeypatch):
    monkeypatch.setenv("AKB_WORKDIR", str(sound.workdir))
    keys = [dg.AssetKey(name) for name in ("published_snapshot", *ASSETS)]
    graph = defs.resolve_asset_graph()
    assert [graph.get(key).parent_keys for key in keys[1:]] == [{key} for key in keys[:-1]]
    job = defs.resolve_job_def("upkeep")
    assert materialised(job.execute_in_process(asset_selection=[keys[4]])) == ["audit"]


def broken(_):
    raise KeyError("zanzibar")


def test_a_failed_stage_fails_the_dagster_run_and_the_later_ones_go_on(sound, monkeypatch):
    monkeypatch.setenv("AKB_WORKDIR", str(sound.workdir))
    monkeypatch.setattr(auditing, "audit", broken)
    result = defs.resolve_job_def("upkeep").execute_in_process(raise_on_error=False)

    assert not result.success
    assert materialised(result) == ["gaps", "research", "curation", "advice"]
    assert "zanzibar" not in repr(result.all_events)


def test_an_unexpected_error_costs_only_the_stages_that_need_its_result(sound, monkeypatch):
    monkeypatch.setattr(analysis, "analyze", broken)
    printed = sound.run("maintain", "--json", exit_code=1).stdout
    reports = json.loads(printed)["items"]

    assert [each["failed"] for each in reports] == [True] * 3 + [False] * 3
    assert "KeyError in test_gaps_and_advice.py" in reports[0]["summary"]
    assert "the analyze stage failed" in reports[1]["summary"]
    assert "zanzibar" not in printed


def test_errors_give_questions_and_advice_that_fit_their_cause(akb, tmp_path):
    records = [
        *failing("kiln", "mcp__pottery__fire", "Error: the kiln can't reach 1260 degrees today"),
        *failing("token", "send_invoice", "Error: the access token has expired"),
    ]
    add_documents(
        akb,
        tmp_path / "docs",
        manual="If the kiln can't reach degrees today, replace the element.",
        diary="Today we can't reach the kiln, as it is ten degrees below.",
    )
    akb.run("build", write_lines(tmp_path / "runs.jsonl", records))
    gaps, research, *_, advice = maintain(akb.settings, akb.workspace)

    [kiln] = [gap for gap in gaps.gaps if "kiln" in gap.title]
    assert kiln.question.endswith("kiln can't reach degrees today")
    assert local_queries(kiln, str)[0][0].startswith('pottery MCP fire "')
    [held] = [item for item in research.items if item.kind == "held"]
    assert "manual.md" in held.text
    assert any(
        item.text.startswith("Renew the credentials of `send_invoice`") for item in advice.items
    )


def test_a_lines_command_runs_in_the_reports_workspace(sound):
    lines = sound.run("maintain", "analyze").stdout.splitlines()
    commands = [line for line in lines if line.lstrip().startswith("akb failures")]
    assert len(commands) > 1 and all(f"--workdir {sound.workdir}" in line for line in commands)


def test_every_remedy_is_for_a_catalogued_cause():
    assert REMEDIES.keys() <= KNOWN.keys()


def test_every_catalogued_fault_of_the_environment_has_its_own_remedy():
    causes = {cause for cause, each in KNOWN.items() if "environment" in (each.kind, each.subject)}
    assert causes <= REMEDIES.keys()


@pytest.mark.parametrize("route", ["get /v1/upkeep", "post /v1/proposals/{proposal_id}/undo"])
def test_the_routes_examples_fit_their_schemas(akb, route):
    method, path = route.split()
    document = client_of(akb).get("/openapi.json").json()
    shown = document["paths"][path][method]["responses"]["200"]["content"]["application/json"]
    validate(shown["example"], shown["schema"] | {"components": document["components"]})
