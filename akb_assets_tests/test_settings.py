import pytest

from akb_assets.errors import UsageError
from akb_assets.settings import load_settings


def test_an_option_overrules_a_variable_which_overrules_the_file(tmp_path, monkeypatch):
    toml = "\ufeffport = 1\r\nmin_support = 4\r\nworkspace = 'file'\r\n[scrub]\r\nallow = ['a']\r\n"
    (tmp_path / "akb.toml").write_bytes(toml.encode())
    monkeypatch.setenv("AKB_PORT", "2")
    monkeypatch.setenv("AKB_WORKSPACE", "variable")
    monkeypatch.setenv("AKB_SCRUB__NAMES", '["Oona"]')

    settings = load_settings(workspace="option")

    assert (settings.workspace, settings.port, settings.min_support) == ("option", 2, 4)
    assert (settings.scrub.names, settings.scrub.allow) == (("Oona",), ("a",))


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("min_suport = 3", "min_suport"),
        ("[scrub]\nnamez = ['Oona']", "scrub.namez"),
        ("[scrub]\nnames = 'Oona'", "scrub"),
        ("port = 'high'", "port"),
        ("port = ", "TOML"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, toml, named):
    (tmp_path / "akb.toml").write_text(toml)
    with pytest.raises(UsageError, match=named):
        load_settings()


@pytest.mark.parametrize(
    ("toml", "meant"),
    [
        ("min_suport = 3", "min_support"),
        ("[scrub]\nname = ['Oona']", "scrub.names"),
        ("[lm]\nretries = 1", "llm"),
        ("[scrub]\nmin_support = 3", "min_support"),
        ("names = ['Oona']", "scrub.names"),
    ],
)
def test_a_misspelt_or_misplaced_setting_gets_a_suggestion(tmp_path, toml, meant):
    (tmp_path / "akb.toml").write_text(toml)
    with pytest.raises(UsageError, match=rf"did you mean {meant}\?"):
        load_settings()


@pytest.mark.parametrize(
    ("variable", "meant"),
    [
        ("AKB_SCRUB_NAMES", "AKB_SCRUB__NAMES"),
        ("AKB_SCRUBB__NAMES", "AKB_SCRUB__NAMES"),
        ("AKB_MIN_SUPORT", "AKB_MIN_SUPPORT"),
        ("AKB_WORK_DIR", "AKB_WORKDIR"),
    ],
)
def test_a_misspelt_variable_is_refused(monkeypatch, variable, meant):
    monkeypatch.setenv(variable, "3")
    with pytest.raises(UsageError, match=rf"{variable} .* {meant}\?"):
        load_settings()


def test_variables_that_are_not_settings_are_left_alone(monkeypatch):
    usual = load_settings()
    keys = ("MODEL_KEY", "LIGHTRAG_KEY", "WEBHOOK_KEY", "API_KEY", "UP_TOKEN_DIGEST")
    for name in (*keys, "UP_DAGSTER_URL", "SERVICE_HOST", "SERVICE_PORT", "PORT_8008_TCP"):
        monkeypatch.setenv(f"AKB_{name}", "x")
    assert load_settings() == usual
