"""The pack as Chromium lays it out and runs it: on a screen, on a phone and on paper."""

import json
import re
import shutil
import subprocess
from html import unescape

import pytest

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="Chromium is not installed")
PAPER_WIDTH = 680  # the pixels between an A4 page's margins
# The pack allows no script but its own, so a page around it works the controls and measures.
FRAME = """<!DOCTYPE html><body><iframe src="pack.html" width="%d" height="800"></iframe>
<script>onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  document.body.textContent = JSON.stringify((() => { %s })());
}</script>"""
LAYOUT = """return {
  title: page.title,
  answersEnd: page.querySelector("#answers").getBoundingClientRect().bottom,
  overflow: Math.max(...[page.documentElement, ...all(".table, .lookup .scroll")].map(
    (box) => box.scrollWidth - box.clientWidth)),
  smallestLabel: Math.min(...all("figure text").map(
    (text) => parseFloat(text.style.fontSize) * text.ownerSVGElement.getScreenCTM().a
  ).filter(Boolean)),
}"""
CONTROLS = """
const box = page.querySelector("#%s"), seen = {};
const rows = () => [...box.querySelectorAll("tbody tr")].map(
  (row) => [...row.cells].map((cell) => cell.textContent));
const set = (selector, value, event) => {
  box.querySelector(selector).value = value;
  box.querySelector(selector).dispatchEvent(new Event(event));
};
set(".choice", %s, "change");
set(".factor", %s, "change");
seen.chosen = rows();
box.querySelectorAll("th button")[2].click();
seen.sorted = rows();
set(".search", %s, "input");
seen.found = rows();
seen.title = page.title;
return seen;"""


def browse(folder, page, *options):
    command = [
        *(BROWSER, "--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        *(f"--user-data-dir={folder / 'profile'}", *options, (folder / page).as_uri()),
    ]
    return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()


def measure(folder, html, width, script):
    (folder / "pack.html").write_text(html, "utf-8")
    (folder / "frame.html").write_text(FRAME % (width, script), "utf-8")
    page = browse(folder, "frame.html", "--dump-dom")
    return json.loads(unescape(re.search(r"<body>(.*)</body>", page, re.DOTALL)[1]))


def test_an_awkward_pack_fits_a_screen_and_a_phone(awkward, tmp_path):
    screen, phone = (measure(tmp_path, awkward["validation_pack"], w, LAYOUT) for w in (1280, 390))
    assert screen["title"].startswith("Validation pack")
    assert screen["answersEnd"] < 800
    assert screen["overflow"] == phone["overflow"] == 0
    assert phone["smallestLabel"] >= 10


def test_an_awkward_pack_prints_on_a4(awkward, tmp_path):
    html = awkward["validation_pack"]
    on_paper = html.replace("@media screen", "@media speech").replace("@media print", "@media all")
    assert measure(tmp_path, on_paper, PAPER_WIDTH, LAYOUT)["overflow"] == 0
    (tmp_path / "pack.html").write_text(html, "utf-8")
    browse(tmp_path, "pack.html", f"--print-to-pdf={tmp_path / 'pack.pdf'}")
    pdf = (tmp_path / "pack.pdf").read_bytes()
    sizes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf)
    assert 8 <= len(sizes) <= 24
    assert [float(side) for side in sizes[0]] == pytest.approx([595, 842], abs=1)


@pytest.mark.parametrize(
    ("box", "entry", "choice", "column", "shown"),
    [
        ("coverage-lookup", "coverage_tables", "pearson_weighted", "coverage", "{:.1%}"),
        ("price-lookup", "price_tables", "<u>новая</u>", "actual_over_expected", "{:.2f}"),
    ],
)
def test_any_level_can_be_looked_up(
    awkward, awkward_names, tmp_path, box, entry, choice, column, shown
):
    region, markup = awkward_names[1], awkward_names[3]
    script = CONTROLS % (box, *map(json.dumps, (choice, region, "SCRIPT")))
    seen = measure(tmp_path, awkward["validation_pack"], 1280, script)
    table = awkward[entry]
    stored = table[(table.iloc[:, 0] == choice) & (table["variable"] == region)]
    assert [row[0] for row in seen["chosen"]] == list(stored["level"])
    for row, value in zip(seen["chosen"], stored[column], strict=True):
        assert row[2].lstrip("▼▲ ").startswith(shown.format(value))
    assert [row[0] for row in seen["sorted"]] == list(stored.sort_values(column)["level"])
    assert [row[0] for row in seen["found"]] == [markup]
    assert seen["title"].startswith("Validation pack")
