"""`akb up` and `akb portal`: the servers."""

import signal
import sys
import threading
import time
from dataclasses import replace
from typing import Annotated

import typer

from akb_assets.cli.building import Outcomes, Paths, build
from akb_assets.cli.frame import Call, command
from akb_assets.cli.terminal import aside

Host = Annotated[str | None, typer.Option(help="The API's address.", show_default="127.0.0.1")]
Port = Annotated[
    int | None, typer.Option(min=1, max=65535, help="The API's port.", show_default="8008")
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=64, help="The API's processes.", show_default="1")
]


def register(root: typer.Typer) -> None:
    command(root)(up)
    command(root)(portal)


def portal(call: Call, host: Host = None, port: Port = None, workers: Workers = None) -> None:
    """Serve the API and its portal, until Ctrl-C."""
    from akb_assets.access.addresses import answers, listen
    from akb_assets.access.keys import digest, new_secret

    address, token = _settle(call, host, port, workers), new_secret()

    def announce() -> None:
        while not answers(f"{address}/health"):
            time.sleep(0.1)
        links = {"portal": f"{address}/#token={token}", "api": address}
        call.show(links, lambda _: _print_links({"Portal": links["portal"]}, on_stderr=False))

    with listen(call.settings) as listener:
        from akb_api.server import serve

        threading.Thread(target=announce, daemon=True).start()
        serve(call.settings, listener, digest(token.encode()))


def up(
    call: Call,
    paths: Paths = None,
    outcomes: Outcomes = None,
    host: Host = None,
    port: Port = None,
    dagster_port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="The Dagster UI's port.", show_default="3000"),
    ] = None,
    workers: Workers = None,
) -> None:
    """Build, then run the Dagster UI with its schedules, and the portal, until Ctrl-C."""
    from akb_assets.access.keys import digest, new_secret
    from akb_assets.cli.supervisor import require_free_ports, run_servers

    address, token, settings = _settle(call, host, port, workers), new_secret(), call.settings
    settings.dagster_port = dagster_port or settings.dagster_port
    require_free_ports(settings)
    # So that the build's workers are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    build(call, paths, outcomes)
    aside("\nStarting the servers ...")

    def announce(dagster_url: str) -> None:
        links = {"Portal": f"{address}/#token={token}", "Dagster UI": dagster_url}
        _print_links(links, on_stderr=call.as_json)

    run_servers(settings, digest(token.encode()), announce)


def _settle(call: Call, host: str | None, port: int | None, workers: int | None) -> str:
    """Let the options overrule the settings, and return the API's address."""
    from akb_assets.access.addresses import url_of

    settings = call.settings
    settings.host, settings.port = host or settings.host, port or settings.port
    settings.api = replace(settings.api, workers=workers or settings.api.workers)
    return url_of(settings.host, settings.port)


def _print_links(links: dict[str, str], on_stderr: bool) -> None:
    lines = "\n".join(f"{name:<11} {link}" for name, link in links.items())
    note = "The portal link can approve changes, so keep it from your agents. Ctrl-C stops."
    print(f"\n{lines}\n\n{note}", file=sys.stderr if on_stderr else sys.stdout, flush=True)
