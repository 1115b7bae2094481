"""Settings, from options, then `AKB_*` variables, then akb.toml. docs/settings.md lists them."""

import json
import os
import tomllib
from contextlib import suppress
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_origin

from pydantic import Field, ValidationError, ValidationInfo, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from akb_assets.access.settings import ApiSettings
from akb_assets.answers.settings import AnswerSettings
from akb_assets.cells.taxonomy import BUILT_IN_TOPICS
from akb_assets.documents.settings import DocumentSettings
from akb_assets.economics.settings import EconomicsSettings
from akb_assets.errors import UsageError
from akb_assets.llm.settings import LlmSettings
from akb_assets.research.settings import LightRagSettings, ResearchSettings
from akb_assets.scrub.rules import ScrubRules
from akb_assets.skills.settings import SkillSettings
from akb_assets.store.workspace import (
    DEFAULT_WORKSPACE,
    REMEMBERED_CONFIG,
    Workspace,
    write_atomically,
)
from akb_assets.upkeep.settings import UpkeepSettings

CONFIG_NAME = "akb.toml"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="AKB_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    config: Path | None = None
    workdir: Path = Path("data/portal")
    workspace: str = DEFAULT_WORKSPACE
    workers: int = Field(default_factory=lambda: min(os.cpu_count() or 1, 8), ge=1)
    scheduler: str | None = None
    host: str = "127.0.0.1"
    port: int = Field(8008, ge=1, le=65535)
    dagster_port: int = Field(3000, ge=1, le=65535)
    min_support: int = Field(3, ge=2)
    topics: dict[str, list[str]] = BUILT_IN_TOPICS
    scrub: ScrubRules = ScrubRules()
    skills: SkillSettings = SkillSettings()
    llm: LlmSettings = LlmSettings()
    documents: DocumentSettings = DocumentSettings()
    answers: AnswerSettings = AnswerSettings()
    upkeep: UpkeepSettings = UpkeepSettings()
    research: ResearchSettings = ResearchSettings()
    lightrag: LightRagSettings = LightRagSettings()
    api: ApiSettings = ApiSettings()
    economics: EconomicsSettings = EconomicsSettings()

    @field_validator("workdir")
    @classmethod
    def _absolute(cls, workdir: Path) -> Path:
        return workdir.expanduser().absolute()

    @field_validator("*", mode="before")
    @classmethod
    def _lists_from_variables(cls, section: Any, info: ValidationInfo) -> Any:
        """pydantic-settings decodes JSON in variables only for sections that are its own models."""
        shape = cls.model_fields[info.field_name or ""].annotation
        if not (is_dataclass(shape) and isinstance(section, dict)):
            return section
        compound = {each.name for each in fields(shape) if get_origin(each.type) in (tuple, dict)}
        return {
            name: json.loads(value) if name in compound and isinstance(value, str) else value
            for name, value in section.items()
        }

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        given = env_settings() | init_settings()
        config = _find_config(given.get("config"), given.get("workdir"))
        from_file = _read_config(config) | {"config": config} if config else {}
        return init_settings, env_settings, InitSettingsSource(settings_cls, from_file)

    def open_workspace(self, name: str | None = None) -> Workspace:
        """The workspace to write to, created if it is new."""
        workspace = Workspace(self.workdir, name or self.workspace, self.scheduler)
        workspace.require_known_format()
        workspace.create()
        if self.config and self.config.absolute() != _remembered_config(self.workdir):
            write_atomically(self.workdir / REMEMBERED_CONFIG, os.fsencode(self.config.absolute()))
        return workspace

    def workspace_to_build(self) -> Workspace:
        """The named workspace, or the sample while the default one is empty and watches nothing."""
        workspace = self.open_workspace()
        with workspace.ledger() as ledger:
            watches = ledger.value("SELECT count(*) FROM watched_folders")
        sample = None if watches else workspace.sample()
        return self.open_workspace(sample.name) if sample else workspace

    def as_environment(self) -> dict[str, str]:
        """What a child process needs in order to find the same settings."""
        names = ("config", "workdir", "workspace", "host", "port", "dagster_port")
        return {f"AKB_{name.upper()}": str(getattr(self, name) or "") for name in names}

    def shown_workspace(self) -> Workspace:
        workspace = Workspace(self.workdir, self.workspace, self.scheduler).shown()
        workspace.require_known_format()
        return workspace


def setting_names() -> set[str]:
    """As akb.toml has them, such as `port` and `scrub.names`."""
    names = set()
    for name, field in Settings.model_fields.items():
        if is_dataclass(field.annotation):
            names |= {f"{name}.{each.name}" for each in fields(field.annotation)}
        else:
            names.add(name)
    return names


def load_settings(**options: Any) -> Settings:
    """Options that are None were not given."""
    _refuse_misspelt_variables()
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except SettingsError as error:
        raise UsageError(f"An AKB_* variable is not valid JSON: {error}") from None
    except ValidationError as error:
        faults = "; ".join(
            _plain(".".join(map(str, fault["loc"])), fault["type"], fault["msg"])
            for fault in error.errors()
        )
        raise UsageError(f"Wrong setting (option, AKB_* variable or akb.toml). {faults}") from None


def _refuse_misspelt_variables() -> None:
    """Only near misses: other AKB_* variables hold keys, or are set by a container platform."""
    known = {name.replace(".", "__").upper() for name in {*setting_names(), *Settings.model_fields}}
    for variable, value in os.environ.items():
        prefix, _, name = variable.upper().partition("_")
        # pydantic-settings itself refuses an unknown name within a section.
        is_read = name.partition("__")[0] in known
        if prefix != "AKB" or is_read or not value:
            continue
        if meant := get_close_matches(name, known, 1, cutoff=0.85):
            raise UsageError(f"{variable} is not a setting. Did you mean AKB_{meant[0]}?")


def _plain(name: str, kind: str, message: str) -> str:
    if kind not in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{name}: {message}"
    known = {*setting_names(), *Settings.model_fields}
    # A line put in the wrong section, or under none, is likelier than a name that only looks alike.
    misplaced = sorted(each for each in known if each.split(".")[-1] == name.split(".")[-1])
    meant = " or ".join(misplaced or get_close_matches(name, known, 1, cutoff=0.75))
    return f"{name}: there is no such setting" + (f" (did you mean {meant}?)" if meant else "")


def _find_config(named: str | Path | None, workdir: str | Path | None) -> Path | None:
    if named or Path(CONFIG_NAME).is_file():
        return Path(named or CONFIG_NAME).expanduser().absolute()
    # Run from another folder, a workdir must not silently lose its scrub rules.
    return _remembered_config(Path(workdir or "data/portal").expanduser())


def _remembered_config(workdir: Path) -> Path | None:
    with suppress(OSError):
        if (config := Path(os.fsdecode((workdir / REMEMBERED_CONFIG).read_bytes()))).is_file():
            return config
    return None


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read as UTF-8 TOML: {error}") from None
    if isinstance(values.get("workdir"), str):
        values["workdir"] = path.parent / Path(values["workdir"]).expanduser()
    return values
