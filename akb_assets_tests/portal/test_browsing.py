"""Finding one's way: every view, its address, personas, themes and the keyboard."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from akb_assets_tests.portal.browsing import LONG_TURNS, MARKUP, MARKUP_ID

OVERFLOW = "document.documentElement.scrollWidth - innerWidth"
STRAY = re.compile(r"undefined|NaN|\[object |could not be loaded|Not found|Invalid Date")


@pytest.mark.parametrize(
    ("workspace", "persona"),
    [("", "Developer"), ("", "Manager"), ("", "User"), ("new", "Developer")],
)
def test_every_view_draws_and_fits_a_phone(tab, workspace, persona):
    tab.page.set_viewport_size({"width": 390, "height": 800})
    tab.enter(workspace)
    tab.become(persona)
    addresses = tab.page.locator(".menu a").evaluate_all("all => all.map(a => a.pathname + a.hash)")
    assert len(addresses) >= 13
    while addresses:
        tab.open(address := addresses.pop(0))
        text = tab.main.inner_text()
        assert tab.main.locator("h1").count() == 1 and not STRAY.search(text), address
        assert tab.page.evaluate(OVERFLOW) <= 0, address
        assert persona == "Developer" or "sample-7-" not in text, address
        if (first_item := tab.main.locator(f"a[href^='{address}/']").first).count():
            addresses.insert(0, first_item.get_attribute("href"))


def test_from_the_overview_to_the_failing_turn(tab):
    mode = tab.portal.http.get("/v1/portal/overview").json()["top_modes"][0]
    evidence = mode["evidence"][0]
    tab.enter()
    assert "token" not in tab.page.url
    expect(tab.page.get_by_text("Synthetic sample", exact=True)).to_be_visible()
    expect(tab.main.locator(".metrics .badge")).to_have_text(["Passes"] * 4)
    tab.follow("Open the top failure")
    expect(tab.main.locator("h1")).to_have_text(mode["name"].replace("`", ""))
    expect(tab.card("What fixed it").locator("code").first).to_have_text("uv run pytest")
    expect(tab.card("Rules that bear on it")).to_contain_text("uv run pytest")
    tab.follow(f"{evidence['episode_id']}, turn {evidence['turn']}")
    turn = tab.page.get_by_role("article", name=f"Turn {evidence['turn']}", exact=True)
    expect(turn).to_be_in_viewport()
    expect(turn).to_be_focused()
    expect(turn).to_contain_text("pytest")


def test_filters_and_pages_survive_back_and_reload(tab):
    rows = tab.main.locator("tbody tr")
    failed = tab.portal.http.get("/v1/portal/traces?outcome=failure").json()["total"]
    tab.open("/#/traces")
    tab.follow("Next")
    expect(tab.main.locator(".pager")).to_contain_text(re.compile("51.100 of 100"))
    tab.choose("Any outcome", f"Failure ({failed})")
    expect(rows).to_have_count(failed)
    tab.type("Search the text of every turn", "no such words")
    expect(tab.page.get_by_label("Search the text of every turn")).to_be_focused()
    tab.page.reload()
    expect(tab.main).to_contain_text("No episode matches")
    tab.page.go_back()
    expect(rows).to_have_count(failed)
    expect(tab.page.get_by_label("Any outcome")).to_have_value("failure")


def test_a_search_goes_on_until_its_page_is_full(tab):
    nothing_yet = {"items": [], "total": 0, "not_built": 0, "share_searched": 0.4}
    tab.open("/#/traces")
    tab.page.route(
        "**/v1/portal/traces?q=*", lambda route: route.fulfill(json=nothing_yet), times=2
    )
    tab.type("Search the text of every turn", "command not found")
    found = tab.portal.http.get("/v1/portal/traces?q=command+not+found").json()["total"]
    expect(tab.main).to_contain_text(f"{found} episodes found. ")
    expect(tab.main.locator("tbody tr")).to_have_count(found)


def test_a_long_episode_is_drawn_a_window_at_a_time(tab):
    tab.enter("shop")
    tab.open("/#/traces/long")
    expect(tab.main).to_contain_text(f"{LONG_TURNS:,} turns")
    tab.type("Find in this trace", "page-2400.")
    tab.follow("#4802")
    expect(tab.main.locator("mark")).to_be_in_viewport()
    expect(tab.main.locator("article")).to_have_count(100)
    tab.type("Go to turn", str(LONG_TURNS - 1))
    expect(tab.main.locator("[data-target]")).to_contain_text("Over.")


def test_markup_stays_text(tab):
    tab.enter("shop")
    tab.open(f"/#/traces?q={quote(MARKUP)}")
    expect(tab.main.locator("tbody tr")).to_have_count(3)
    tab.main.locator("tr", has_text=MARKUP_ID).get_by_role("link").click()
    expect(tab.main.locator("h1")).to_have_text(MARKUP_ID)
    expect(tab.main.locator("mark").first).to_have_text(MARKUP)
    links = "all => all.map(a => a.pathname + a.hash)"
    onward = tab.main.locator("a[href*='/failures/'], a[href*='/cells/']").evaluate_all(links)
    assert len(set(onward)) == 2
    for address in ["/#/traces", f"/#/traces/{quote(MARKUP_ID, safe='')}", *set(onward)]:
        tab.open(address)
        assert MARKUP in tab.main.inner_text(), address
        assert tab.main.locator("img, script, i, b b").count() == 0, address


def test_the_keyboard_and_the_theme(tab):
    def colour():
        return tab.page.evaluate("getComputedStyle(document.body).backgroundColor")

    tab.open("/#/cells")
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab"):
        tab.page.keyboard.press(key)
    square = tab.page.locator(".map a").first
    expect(square).to_be_focused()
    expect(square).to_have_css("outline-style", "solid")
    tab.page.keyboard.press("Enter")
    expect(tab.card("Tool profile")).to_contain_text("calls")
    expect(tab.main.locator("h1")).to_be_focused()

    light = colour()
    tab.page.emulate_media(color_scheme="dark")
    assert colour() != light
    tab.choose("Theme", "Light")
    tab.page.reload()
    assert colour() == light


def test_the_budget_slider(tab):
    tab.open("/#/economics?hours=0")
    tab.press("View as manager")
    tab.page.get_by_role("slider").press("End")
    hours = tab.page.get_by_role("slider").input_value()
    manager = {"X-Persona": "manager"}
    plan = tab.portal.http.get(f"/v1/economics?gpu_hours={hours}", headers=manager).json()
    assert plan["selected"]
    for _ in ("as it is moved", "after a reload"):
        expect(tab.card("Where GPU hours").locator("tbody tr")).to_have_count(len(plan["selected"]))
        tab.page.reload()


def test_the_spec_lists_every_operation(tab):
    paths = tab.portal.http.get("/openapi.json").json()["paths"]
    tab.open("/spec")
    expect(tab.main.locator(".method")).to_have_count(sum(map(len, paths.values())))
    tab.main.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    tab.type("Search routes", "/v1/economics")
    tab.main.locator("summary").first.click()
    expect(tab.main).to_contain_text("shadow_price: number")


def test_errors_say_what_happened_and_can_be_retried(tab):
    tab.allow(404, "ERR_FAILED")
    for address in ("/#/nowhere", "/#/failures/none", "/#/traces/%", "/#/skills/none"):
        tab.open(address)
        expect(tab.main.get_by_role("alert")).to_contain_text("Not found")
    tab.page.route("**/v1/cells?*", lambda route: route.abort(), times=1)
    tab.open("/#/cells")
    expect(tab.main.get_by_role("alert")).to_contain_text("does not answer")
    tab.press("Try again")
    expect(tab.main.locator(".map").first).to_be_visible()
