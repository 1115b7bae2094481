"""Reads the search servers from mcp.json, as Claude, Cursor and VS Code write it.

No message here quotes a value from the file, which may hold keys.
"""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import json5
import msgspec
from dotenv import dotenv_values

from akb_assets.documents.fetching import is_url
from akb_assets.errors import AkbError, BadRecordError
from akb_assets.settings import Settings

CONFIG_NAME = "mcp.json"
MIN_SECRET_CHARS = 8

_VARIABLE = re.compile(
    r"\$\{(?:(?P<scope>env|input):)?(?P<name>[\w.-]+|/)(?::-(?P<default>[^}]*))?\}"
)
_SECRET_NAME = re.compile("key|token|secret|auth|passw|credential|cookie|^MCP_INPUT_", re.I)
_PLACE_OF_ERROR = re.compile(r"<string>:(\d+) .* column (\d+)$", re.S)
_EDITOR_FOLDERS = (".vscode", ".cursor")


class _Entry(msgspec.Struct, rename="camel"):
    type: str = ""
    command: str = ""
    args: list[str | int] = []
    env: dict[str, str | bool | int | float | None] = {}
    env_file: str = ""
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False
    sandbox_enabled: bool = False
    search_tool: str = ""
    search_arguments: dict[str, Any] = {}


class _Config(msgspec.Struct, rename="camel"):
    mcp_servers: dict[str, Any] | None = None
    servers: dict[str, Any] | None = None


@dataclass(frozen=True, repr=False)
class Program:
    command: str
    args: list[str]
    env: dict[str, str]
    cwd: Path


@dataclass(frozen=True, repr=False)
class Endpoint:
    url: str
    headers: dict[str, str]
    is_sse: bool


@dataclass(frozen=True, repr=False)
class Server:
    name: str
    place: Program | Endpoint
    search_tool: str
    search_arguments: dict[str, Any]
    secrets: frozenset[str]


def configured_servers(settings: Settings, problems: list[str]) -> list[Server]:
    """A bad entry costs that server only. A file that cannot be read raises AkbError."""
    folder = settings.config.parent if settings.config else Path.cwd()
    named = settings.research.mcp_config
    path = folder / (named or Path(CONFIG_NAME)).expanduser()
    if not (named or path.exists()):
        return []
    project = path.parent.parent if path.parent.name in _EDITOR_FOLDERS else path.parent
    servers = []
    for name, given in _entries_in(path).items():
        try:
            if not (entry := msgspec.convert(given, _Entry)).disabled:
                servers.append(_server(name, entry, _Variables(project)))
        except (ValueError, BadRecordError) as error:
            problems.append(f"Server {name} in {path.name}: {error}.")
    return servers


def _entries_in(path: Path) -> dict[str, Any]:
    try:
        # Editors allow comments and trailing commas here.
        config = msgspec.convert(json5.loads(path.read_text("utf-8-sig")), _Config)
    except OSError as error:
        raise AkbError(f"{path.name} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise AkbError(f"{path.name} is not UTF-8. Save it in that encoding.") from None
    except msgspec.ValidationError:
        config = _Config()
    except (ValueError, RecursionError) as error:
        place = _PLACE_OF_ERROR.match(str(error))
        where = f": see line {place[1]}, column {place[2]}" if place else ""
        raise AkbError(f"{path.name} is not valid JSON{where}.") from None
    if config.mcp_servers is None and config.servers is None:
        raise AkbError(f'{path.name} is not of the form {{"mcpServers": {{NAME: {{...}}}}}}.')
    return (config.servers or {}) | (config.mcp_servers or {})


class _Variables:
    """Fills in one entry's variables, and notes which values it used."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self.used: list[tuple[str, str]] = []
        self._predefined = {
            "workspaceFolder": str(project),
            "workspaceFolderBasename": project.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def filled(self, value: object) -> str:
        text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
        return _VARIABLE.sub(self._value_of, text)

    def path(self, text: str) -> Path:
        return self.project / Path(self.filled(text)).expanduser()

    def _value_of(self, variable: re.Match[str]) -> str:
        name = variable["name"]
        if variable["scope"] == "input":
            # VS Code would ask for it, and a scheduled run has nobody to ask.
            name = "MCP_INPUT_" + re.sub(r"\W", "_", name).upper()
        value = self._predefined.get(name) or os.environ.get(name) or variable["default"]
        if value is None:
            raise BadRecordError(f"the variable {name} is not set")
        self.used.append((name, value))
        return value


def _server(name: str, entry: _Entry, variables: _Variables) -> Server:
    if bool(entry.command.strip()) == bool(entry.url):
        raise BadRecordError("give either `command` or `url`")
    place = _endpoint(entry, variables) if entry.url else _program(entry, variables)
    secrets = frozenset(
        value
        for key, value in [*variables.used, *_named_values(place)]
        if _SECRET_NAME.search(key) and len(value) >= MIN_SECRET_CHARS
    )
    return Server(name, place, entry.search_tool, entry.search_arguments, secrets)


def _program(entry: _Entry, variables: _Variables) -> Program:
    if entry.sandbox_enabled:
        raise BadRecordError("`sandboxEnabled` asks for a sandbox, and AKB has none to run it in")
    env = {}
    if entry.env_file:
        if not (file := variables.path(entry.env_file)).is_file():
            raise BadRecordError("its `envFile` does not exist")
        held = dotenv_values(file, encoding="utf-8-sig")
        env = {key: value for key, value in held.items() if value is not None}
    env |= {key: variables.filled(value) for key, value in entry.env.items() if value is not None}
    cwd = variables.path(entry.cwd)
    command, *args = map(variables.filled, [entry.command.strip(), *entry.args])
    # Cursor takes a whole command line as `command`.
    if " " in command and not (args or shutil.which(command) or (cwd / command).exists()):
        command, *args = shlex.split(command)
    return Program(command, args, env, cwd)


def _endpoint(entry: _Entry, variables: _Variables) -> Endpoint:
    url = variables.filled(entry.url).strip()
    try:
        path = urlsplit(url).path
    except ValueError:
        raise BadRecordError("`url` is malformed") from None
    if not is_url(url):
        raise BadRecordError("`url` must start with http:// or https://")
    headers = {key: variables.filled(value) for key, value in entry.headers.items()}
    is_sse = entry.type == "sse" if entry.type else path.rstrip("/").endswith("/sse")
    return Endpoint(url, headers, is_sse)


def _named_values(place: Program | Endpoint) -> list[tuple[str, str]]:
    if isinstance(place, Program):
        return list(place.env.items())
    # Without a scheme such as "Bearer".
    headers = [(key, value.rpartition(" ")[2]) for key, value in place.headers.items()]
    return [*headers, *parse_qsl(urlsplit(place.url).query)]
