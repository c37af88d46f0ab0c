"""The pack as Chromium lays it out, on screen and on paper."""

import json
import re
import shutil
import subprocess

import pytest

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
PAPER_WIDTH = 680  # the pixels between an A4 page's margins
# The pack allows no script, so a page around it takes the measurements.
FRAMES = """<!DOCTYPE html><body>
<iframe src="pack.html" width="1280" height="800"></iframe>
<iframe src="paper.html" width="%d" height="800"></iframe>
<script>onload = () => { document.body.textContent = JSON.stringify([frames[0], frames[1]].map(
  ({document: page}) => ({
    title: page.title,
    answers: page.querySelectorAll("#answers dd").length,
    answersEnd: page.querySelector("#answers").getBoundingClientRect().bottom,
    overflow: Math.max(...[page.documentElement, ...page.querySelectorAll(".table")].map(
      box => box.scrollWidth - box.clientWidth)),
    smallestFigure: Math.min(...[...page.querySelectorAll("figure > svg")].map(
      figure => figure.getBoundingClientRect().height)),
  })))}</script>"""


def browse(folder, page, *options):
    command = [
        *(BROWSER, "--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        *(f"--user-data-dir={folder / 'profile'}", *options, (folder / page).as_uri()),
    ]
    return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()


@pytest.mark.skipif(BROWSER is None, reason="Chromium is not installed")
def test_an_awkward_pack_fits_the_screen_and_the_page(awkward, tmp_path):
    html = awkward["validation_pack"]
    on_paper = html.replace("@media screen", "@media speech").replace("@media print", "@media all")
    pages = {"pack.html": html, "paper.html": on_paper, "frames.html": FRAMES % PAPER_WIDTH}
    for name, text in pages.items():
        (tmp_path / name).write_text(text, "utf-8")

    measured = browse(tmp_path, "frames.html", "--dump-dom")
    screen, paper = json.loads(re.search(r"<body>(.*)</body>", measured, re.DOTALL)[1])
    assert screen["title"].startswith("Validation pack")
    assert screen["answers"] == 6
    assert screen["answersEnd"] < 800
    assert screen["overflow"] == paper["overflow"] == 0
    assert paper["smallestFigure"] > 100

    browse(tmp_path, "pack.html", f"--print-to-pdf={tmp_path / 'pack.pdf'}")
    sizes = re.findall(
        rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", (tmp_path / "pack.pdf").read_bytes()
    )
    assert 8 <= len(sizes) <= 20
    assert [float(side) for side in sizes[0]] == pytest.approx([595, 842], abs=1)
