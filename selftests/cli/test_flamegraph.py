# SPDX-License-Identifier: GPL-2.0-only
"""report --html, used in a real browser."""
import html
import json
import re
import shutil
import subprocess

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

# Acts as a user would, and notes what the page shows after each step.
USER = """<script>
const steps = {}, all = selector => [...document.querySelectorAll(selector)];
function look(step) {
  const graph = all("#graph")[0];
  steps[step] = {
    boxes: all("#graph div").map(box => [box.textContent,
      Math.round(100 * box.getBoundingClientRect().width / graph.clientWidth)]).sort(),
    marked: all("#graph .match").map(box => box.textContent),
    matched: all("#matched")[0].textContent,
    rows: all("tbody tr").map(row => [...row.cells].slice(0, 4).map(cell => cell.textContent)),
    title: document.title, images: document.images.length,
  };
}
function enter(selector, value, event) {
  all(selector)[0].value = value;
  all(selector)[0].dispatchEvent(new Event(event));
}
look("start");
all("#graph div").find(box => box.textContent == "print").click(); look("zoomed");
dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"})); look("reset");
enter("#search", "OPERATOR<<", "input"); look("text");
enter("#search", "/^(walk|print)$/", "input"); look("pattern");
enter("#search", "", "input"); all("th button")[1].click(); look("by total");
enter("#event", "1", "change"); look("other event");
document.body.textContent = JSON.stringify(steps);
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_page_zooms_searches_and_sums(pmuctl, tmp_path):
    (tmp_path / "perf.data").write_bytes(pf.stacks_recording(STACKS, ["a", "b"]).as_file())
    page = pmuctl("report", "--html").stdout
    assert not re.search(r"https?:|<link|<script src", page)
    (tmp_path / "page.html").write_text(page.replace("</body>", USER + "</body>"))
    dom = subprocess.run(
        ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--window-size=1200,800",
         "--disable-background-networking", "--disable-component-update",
         "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}/browser",
         "--dump-dom", (tmp_path / "page.html").as_uri()],
        capture_output=True, text=True, timeout=300, check=True).stdout
    steps = json.loads(html.unescape(re.search(r"<body>(\{.*\})", dom)[1]))

    start = steps["start"]
    assert (start["title"], start["images"]) == ("perf.data: pmuctl report", 0)
    assert start["boxes"] == [[MARKUP, 40], ["all", 100], ["app", 100], ["main", 100],
                              ["operator<<", 20], ["operator<<", 30], ["print", 40],
                              ["walk", 20], ["walk", 20]]
    assert start["rows"] == [
        ["50.00%", "50.00%", "2", "operator<<"], ["40.00%", "40.00%", "1", MARKUP],
        ["10.00%", "40.00%", "1", "print"], ["0.00%", "100.00%", "0", "main"],
        ["0.00%", "20.00%", "0", "walk"]]
    assert steps["zoomed"]["boxes"] == [["all", 100], ["app", 100], ["main", 100],
                                        ["operator<<", 75], ["print", 100]]
    assert steps["reset"] == start
    assert steps["text"]["marked"] == ["operator<<"] * 2
    assert steps["text"]["matched"] == "Matched: 50.00%"
    assert steps["text"]["rows"] == start["rows"][:1]
    assert steps["pattern"]["matched"] == "Matched: 60.00%"
    assert steps["by total"]["rows"][0][3] == "main"
    assert ["100.00%", "100.00%", "1", "fault"] in steps["other event"]["rows"]
