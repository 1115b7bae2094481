import pytest

from akb_assets.door import forgetting
from akb_assets_tests.driving import episode, step, write_lines

CODENAME = "zephyrgate"


@pytest.fixture
def traces(tmp_path):
    fails = step("deploy", {"to": "prod"}, f"Error: {CODENAME} refuses the bundle", error=True)
    customer = step("get_user", {"id": 7}, '{"first_name": "Oona", "last_name": "Quillfeather"}')
    return write_lines(
        tmp_path / "logs" / "runs.jsonl",
        [
            *(episode(f"coded-{n}", fails, project=CODENAME) for n in range(3)),
            episode("mailed", request="Write to Ana@Example.org today"),
            episode("mailed.helper", request="Draft the letter", parent_id="mailed"),
            episode("customer", customer),
            episode("bystander", request=f"Rename {CODENAME}way and tell the user"),
        ],
    )


@pytest.mark.parametrize(
    ("arguments", "erased"),
    [
        (["mailed"], ["mailed", "mailed.helper"]),
        (["--value", "ana@example.org"], ["mailed", "mailed.helper"]),
        (["--value", "oona quillfeather"], ["customer"]),
        (["--value", CODENAME.upper()], ["coded-0", "coded-1", "coded-2"]),
        (["--value", "assistant"], []),
    ],
)
def test_what_is_chosen(akb, traces, arguments, erased):
    akb.run("ingest", traces)
    assert akb.items("forget", *arguments, "--dry-run") == erased
    assert len(akb.episodes()) == 7
    assert akb.items("forget", *arguments) == erased
    assert len(akb.episodes()) == 7 - len(erased)


@pytest.mark.history_on_disk
def test_nothing_is_left_anywhere_and_nothing_comes_back(akb, traces):
    akb.run("build", traces.parent)
    akb.run("forget", "bystander")
    assert CODENAME in akb.items("failures")[0]["name"]

    akb.run("forget", "--value", CODENAME)

    assert akb.files_holding(CODENAME) == akb.files_holding("coded-1") == []
    assert akb.items("failures") == []
    assert akb.ledger_rows("SELECT count(*) FROM audit WHERE action = 'forget'") == [(2,)]
    traces.write_text(traces.read_text())
    again = akb.json("ingest", traces)["episodes"]
    assert (again["added"], again["forgotten"], again["duplicate"]) == (0, 4, 3)


def test_an_unknown_id_erases_nothing(akb, traces):
    akb.run("ingest", traces)
    akb.run("forget", "mailed", "typo", exit_code=1)
    assert len(akb.episodes()) == 7


@pytest.mark.history_on_disk
def test_the_next_run_finishes_an_interrupted_erasure(akb, traces, monkeypatch):
    akb.run("build", traces)
    with monkeypatch.context() as patch:
        patch.setattr(forgetting, "finish_erasure", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            akb.run("forget", "--value", CODENAME, "bystander")
    assert akb.files_holding(CODENAME)

    akb.run("export", "episodes")

    assert akb.files_holding(CODENAME) == []


def test_forgetting_everything_leaves_an_empty_workspace_and_not_the_sample(akb, tmp_path):
    akb.run("build", write_lines(tmp_path / "one.jsonl", [episode("only")]))
    akb.run("forget", "only")
    assert akb.items("cells") == []
