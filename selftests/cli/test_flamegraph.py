# SPDX-License-Identifier: GPL-2.0-only
"""The page of report --html and diff --html, used in a real browser with real clicks and keys."""
import itertools
import json
import os
import re
import shutil
import struct

import pytest

import perf_file as pf

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!--"
STACKS = [
    (["main", "print", "operator<<"], 300),
    (["main", "print"], 100),
    (["main", "walk", "walk", "operator<<"], 200),
    (["main", MARKUP], 400),
    (["main", "fault"], 7, {"event": 1}),
]
ENTER, ESCAPE, TAB, BACKSPACE = "\ue007", "\ue00c", "\ue004", "\ue003"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not shutil.which("chromium") or not shutil.which("chromedriver"):
        pytest.skip("chromium and chromium-driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update", "--disable-sync",
                 "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1200,1000",
                 f"--user-data-dir={tmp_path_factory.mktemp('browser')}",
                 *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


class Page:
    """Scripts only look; whatever acts is a click or a key."""

    def __init__(self, browser):
        self.browser = browser

    def each(self, selector, expression):
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(it => {expression})",
            selector)

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def text(self, selector):
        return self.texts(selector)[0]

    def click(self, selector, text=None):
        index = 0 if text is None else self.texts(selector).index(text)
        self.browser.find_elements("css selector", selector)[index].click()

    def press(self, *keys):
        for key in keys:
            self.browser.switch_to.active_element.send_keys(key)

    def boxes(self):
        """Row, name and percentage of the width."""
        return sorted(map(tuple, self.each("#graph div", """[it.offsetTop / 19, it.textContent,
            Math.round(100 * it.getBoundingClientRect().width / it.parentNode.clientWidth)]""")))

    def rows(self, selector="tbody tr"):
        return self.each(selector, "[...it.children].slice(0, 5).map(cell => cell.textContent)")

    def shares(self):
        return {row[3]: (row[0], row[1]) for row in self.rows()}


@pytest.fixture
def show(browser, pmuctl, tmp_path):
    def run(data, *args, command="report", status=0):
        (tmp_path / "perf.data").write_bytes(data)
        (tmp_path / "page.html").write_text(pmuctl(command, "--html", *args, status=status).stdout)
        browser.get((tmp_path / "page.html").as_uri())
        return Page(browser)

    yield run
    assert not browser.get_log("browser")


def usual():
    return pf.stacks_recording(STACKS, ["a", "b"]).as_file()


WHOLE_GRAPH = [(0, "all", 100), (1, "app", 100), (2, "main", 100), (3, MARKUP, 40),
               (3, "print", 40), (3, "walk", 20), (4, "operator<<", 30), (4, "walk", 20),
               (5, "operator<<", 20)]


def test_a_long_trunk_does_not_hide_where_the_graph_forks(show):
    trunk = [f"start{number}" for number in range(60)]
    page = show(pf.stacks_recording([([*trunk, "left"], 5), ([*trunk, "right"], 5)]).as_file())
    (top, height), = page.each("#graph", "[it.scrollTop, it.clientHeight]")
    row, = [row for row, name, _ in page.boxes() if name == "left"]
    assert top < 19 * row < top + height


def test_the_page_draws_sums_and_sorts(show):
    page = show(usual())
    assert page.browser.title == "app: pmuctl report" and not page.texts("img")
    assert page.text("#summary") == "a: 4 samples over 4.00 s, total period 1,000"
    assert page.boxes() == WHOLE_GRAPH
    assert [row[:4] for row in page.rows()] == [
        ["50.00%", "50.00%", "2", "operator<<"], ["40.00%", "40.00%", "1", MARKUP],
        ["10.00%", "40.00%", "1", "print"], ["0.00%", "100.00%", "0", "main"],
        ["0.00%", "20.00%", "0", "walk"]]
    page.click("th button", "Total")
    assert page.rows()[0][3] == "main"


def test_typed_searches_follow_the_zoom(show):
    page = show(usual())
    page.press("/", "OPERATOR<<")
    assert page.texts("#graph .match") == ["operator<<"] * 2
    assert page.text("#matched") == "Matched: 50.00%"
    assert list(page.shares()) == ["operator<<"]
    page.click("#graph div", "print")
    assert page.text("#matched") == "Matched: 30.00%, or 75.00% of the zoomed frame"
    assert page.shares() == {"operator<<": ("30.00%", "30.00%")}
    page.press(ESCAPE, "/", "/^(walk|print)$/")
    assert page.text("#matched") == "Matched: 60.00%"
    page.press(BACKSPACE * 3, "/")
    assert page.text("#matched").startswith("Bad pattern") and not page.texts("#graph .match")
    page.press(ESCAPE)
    assert page.text("#matched") == "" and len(page.rows()) == 5


def test_reload_and_back_keep_event_zoom_and_search(show):
    def look():
        return (page.each("#event, #search", "it.value"), page.text("#summary"), page.boxes(),
                page.text("#matched"), page.rows())

    page = show(usual())
    start = look()
    page.click("#graph div", "print")
    page.press("/", "op")
    zoomed = look()
    assert zoomed[2][-1] == (4, "operator<<", 75)
    page.browser.refresh()
    assert look() == zoomed

    page.click("#event option", "b")
    other = look()
    assert other[0] == ["b", "op"] and other[2][-1] == (3, "fault", 100)
    page.browser.get("about:blank")
    for expected in other, zoomed:
        page.browser.back()
        assert look() == expected
    page.browser.back()
    page.browser.back()
    assert look() == start


def test_keys_alone_reach_the_graph_and_the_table(show):
    page = show(usual())
    page.press(TAB * 4, DOWN * 3, RIGHT, RIGHT, LEFT)
    assert page.text("#detail") == "40.00%, 2 samples: print in [kernel.kallsyms]"
    page.press(DOWN, UP, ENTER)
    assert page.boxes()[-2:] == [(3, "print", 100), (4, "operator<<", 75)]
    page.press(ESCAPE)
    assert page.boxes() == WHOLE_GRAPH
    page.press(TAB * 6, ENTER)
    assert page.text("h2").startswith("operator<<")


def test_a_click_shows_all_callers_and_callees(show):
    stacks = [(["main", f"caller{n}", "hub", f"callee{n % 250}"], 1) for n in range(300)]
    page = show(pf.stacks_recording(stacks + [(["main", "hub", "hub"], 100)]).as_file())
    page.click("tbody button", "hub")
    assert page.texts("h3") == ["Callers: 302", "Callees: 251"]
    assert sorted(page.rows("#callers li")[:2]) == [["25.00%", "hub"], ["25.00%", "main"]]
    shares = [row[0] for row in page.rows("#callees li")]
    assert shares == ["25.00%"] + ["0.50%"] * 50 + ["0.25%"] * 200
    page.click("#callees button", "callee7")
    assert page.rows("#callers li") == [["0.50%", "hub"]]
    page.click("#more")
    assert len(page.rows()) == 552


def test_the_inverted_graph_leads_to_callers(show):
    page = show(usual())
    page.click("#inverted")
    assert page.boxes() == [
        (0, "all", 100), (1, MARKUP, 40), (1, "operator<<", 50), (1, "print", 10), (2, "main", 10),
        (2, "main", 40), (2, "print", 30), (2, "walk", 20), (3, "main", 30), (3, "walk", 20),
        (4, "main", 20)]
    page.click("#graph div", "operator<<")
    page.browser.refresh()
    assert page.shares() == {"operator<<": ("50.00%", "50.00%"), "main": ("0.00%", "50.00%"),
                             "print": ("0.00%", "30.00%"), "walk": ("0.00%", "20.00%")}


@pytest.mark.parametrize("options", [["-S", "print"], ["-S", "print", "--percentage", "relative"]])
def test_a_filtered_page_says_so_and_has_the_shares_of_the_text(show, pmuctl, options):
    page = show(usual(), *options)
    row = re.search(r"([\d.]+%).*print", pmuctl("report", "--no-children", "-g", "none", "-q",
                                                *options).stdout)
    assert page.shares()["print"][0] == row[1]
    assert "keeps 10.00% of a" in page.text("#caveats")


def test_a_half_is_rounded_as_in_the_text(show, pmuctl):
    page = show(pf.stacks_recording([(["rare"], 3), (["rest"], 19997)]).as_file())
    assert page.shares()["rare"][0] == "0.02%"
    assert re.search(r" 0\.02%.*rare", pmuctl("report").stdout)


def test_the_percent_limit_merges_frames_and_keeps_sums(show):
    page = show(usual(), "--percent-limit", "35")
    assert page.boxes()[3:] == [(3, MARKUP, 40), (3, "[merged]", 20), (3, "print", 40),
                                (4, "[merged]", 30)]
    assert page.shares()["operator<<"] == ("50.00%", "50.00%") and "walk" not in page.shares()
    assert "below 35%" in page.text("#caveats")
    assert "with 50.00% in all" in show(usual(), "--percent-limit", "45").text("#scope")


def test_the_head_tells_of_a_file_that_is_not_whole(show):
    file = pf.stacks_recording(STACKS[:4])
    file.add(file.side_record(2, file.pack("QQ", 100, 40), time=9))
    assert "40 samples" in show(file.as_file()).text("#caveats")
    assert "truncated" in show(file.as_pipe()[:-8]).text("#caveats")
    assert "damaged" in show(file.add(bytes(8)).as_file(), status=1).text("#caveats")
    assert "no samples" in show(pf.Recording().as_file()).text("#caveats")


def test_only_header_lets_the_page_name_the_machine(show, pmuctl, tmp_path):
    pmuctl("record", "-o", "private.data", "-e", "page-faults:u", "-c", "1", "sh", "-c", ": s3cret")
    bare, full = (pmuctl("report", "--html", "-i", tmp_path / "private.data", *options).stdout
                  for options in ([], ["--header"]))
    assert not re.search(r"https?:|<link|<script src", full)
    held = json.loads(re.search(r'application/json">(.*?)</script>', bare, re.S)[1])
    assert [list(recording) for recording in held["recordings"]] == [["program", "seconds"]]
    assert held["recordings"][0]["program"] == "sh"
    for secret in "s3cret", "private.data", os.uname().release:
        assert secret not in bare and secret in full
    assert show(usual(), "--header").text("#machines").startswith("board")


def test_nothing_is_wider_than_a_phone(show, browser):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False})
    try:
        page = show(pf.stacks_recording([(["main", "long" * 60], 1)], ["event" * 30]).as_file())
        page.click("tbody button")
        assert page.each("html", "it.scrollWidth")[0] <= 400
        assert page.each("#graph", "it.clientWidth")[0] > 340
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_million_stacks_make_a_small_page_with_exact_sums(show, tmp_path):
    file = pf.Recording(pf.Event("a", pf.IP | pf.CALLCHAIN))
    names = [f"{level}{n}" for level in ("outer", "middle", "inner") for n in range(100)]
    addresses = [pf.KERNEL_START + 256 * n for n in range(300)]
    sample = struct.Struct("<IHH6Q")
    file.add(file.kernel(*names), *(
        sample.pack(9, pf.KERNEL, sample.size, chain[0], 4, pf.CONTEXT_KERNEL, *chain)
        for chain in itertools.product(addresses[200:], addresses[100:200], addresses[:100])))
    page = show(file.as_file())
    assert (tmp_path / "page.html").stat().st_size < 10_000_000
    assert page.shares()["inner7"] == ("1.00%", "1.00%")
    page.click("tbody button", "inner7")
    assert [row[0] for row in page.rows("#callers li")] == ["0.01%"] * 100
    page.press("/", "inner77")
    assert page.text("#matched") == "Matched: 1.00%"
    page.click("#inverted")
    assert [box for box in page.boxes() if box[0] == 1] == [(1, "", 1)] * 100


def test_a_diff_colours_what_changed_and_shows_what_is_gone(show, tmp_path):
    def recording(**samples):
        return pf.stacks_recording([(["main", name], 1000) for name, count in samples.items()
                                    for _ in range(count)]).as_file()

    def colours():
        found = page.each("#graph div", "[it.textContent, it.style.background]")
        return {name: "grey" if red == blue else "red" if red > blue else "blue"
                for name, colour in found
                for red, _, blue in [map(int, re.findall(r"\d+", colour))]}

    (tmp_path / "perf.data.old").write_bytes(recording(same=1000, slower=500, gone=500))
    page = show(recording(same=1010, slower=990), command="diff")
    assert colours() == {"all": "grey", "main": "grey", "same": "grey", "slower": "red"}
    assert page.rows()[:3] == [["less", "-25.00%", "gone", "-25.00%", "gone"],
                               ["more", "+24.50%", "+98.0%", "+24.50%", "slower"],
                               ["noise", "+0.50%", "+1.0%", "+0.50%", "same"]]
    page.click("#widths option", "old")
    assert (2, "gone", 25) in page.boxes() and colours()["gone"] == "blue"
