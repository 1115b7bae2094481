"""Runs a page's scripts in Chromium. The browser has no network: the crawler loads for it."""

import shutil
from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from typing import TYPE_CHECKING

import anyio
from anyio.to_thread import run_sync

from akb_assets.documents.fetching import Fetched, FetchError
from akb_assets.errors import how_to_install
from akb_assets.research.crawling import Crawler
from akb_assets.research.settings import ResearchSettings

if TYPE_CHECKING:
    from playwright.async_api import Browser, Route

MAX_REQUESTS = 60
INSTALL_CHROMIUM = "`playwright install chromium`"

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_LOADED = ("document", "script", "xhr", "fetch")
# For what a route does not see: WebSockets, WebRTC, and connections opened ahead of need.
_NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def rendered(page: Fetched, crawler: Crawler, settings: ResearchSettings) -> Fetched:
    if not find_spec("playwright"):
        raise FetchError(
            f"needs scripts, and so a browser: {how_to_install('browser')}, then {INSTALL_CHROMIUM}"
        )
    try:
        html = anyio.run(_render, page, crawler, settings)
    except TimeoutError:
        raise FetchError("ran its scripts for too long (documents.fetch_seconds)") from None
    return Fetched(page.url, "text/html", "utf-8", html.encode(errors="replace"))


async def _render(page: Fetched, crawler: Crawler, settings: ResearchSettings) -> str:
    from playwright.async_api import Error, async_playwright

    program = settings.browser or next(filter(None, map(shutil.which, _PROGRAMS)), None)
    async with async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(
                executable_path=program and (shutil.which(program) or program),
                args=_NO_NETWORK,
                chromium_sandbox=settings.browser_sandbox,
            )
        except Error as error:
            remedy = (
                "its sandbox is not available here (research.browser_sandbox)"
                if "sandboxing failed" in str(error).lower() or "usable sandbox" in str(error)
                else f"set research.browser, or run {INSTALL_CHROMIUM}"
            )
            raise FetchError(f"needs scripts, and Chromium did not start: {remedy}") from None
        try:
            with anyio.fail_after(crawler.limits.fetch_seconds):
                return await _drawn(browser, page, crawler)
        except Error:
            raise FetchError("needs scripts, and the browser could not draw it") from None
        finally:
            await browser.close()


async def _drawn(browser: "Browser", page: Fetched, crawler: Crawler) -> str:
    from playwright import async_api

    requests = count()

    async def load(route: "Route") -> None:
        request, number = route.request, next(requests)
        is_wanted = request.method == "GET" and request.resource_type in _LOADED
        loaded = None if number else page
        if number and is_wanted and number <= MAX_REQUESTS:
            with suppress(FetchError):
                loaded = await run_sync(crawler.resource, request.url, abandon_on_cancel=True)
        # The browser may have been closed meanwhile.
        with suppress(async_api.Error):
            if loaded is None:
                await route.abort()
            else:
                charset = f"; charset={loaded.charset}" if loaded.charset else ""
                await route.fulfill(body=loaded.body, content_type=loaded.content_type + charset)

    context = await browser.new_context(service_workers="block", accept_downloads=False)
    await context.route("**/*", load)
    tab = await context.new_page()
    await tab.goto(page.url, wait_until="domcontentloaded", timeout=0)
    # A page that polls is never idle, so this waits for half of the page's time at most.
    milliseconds = crawler.limits.fetch_seconds * 1000 / 2
    with suppress(async_api.TimeoutError):
        await tab.wait_for_load_state("networkidle", timeout=milliseconds)
    return await tab.content()
