"""The manual's examples work, page by page, in a folder with a small book and a run of the demo.

Python blocks run. A block that opens with a comment naming a file is saved there; other YAML must
be valid settings. Of shell blocks, the lines that call covermap run.
"""

import re
import shlex
from pathlib import Path

import pytest
import yaml

from covermap.project.config import ConfigLoader
from covermap.project.parameters import Globals

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"# (\S+\.(?:yml|py))\s")
COMMAND = re.compile(r"(?:^|&& )(?:\S*/)?(?:covermap|kedro(?= run)) ([^&\n]*)", re.MULTILINE)


def check_settings(space, text):
    is_globals = set(yaml.safe_load(text)) <= set(Globals.model_fields)
    space.write("example/local/" + ("globals.yml" if is_globals else "parameters.yml"), text)
    assert ConfigLoader(str(space.root / "example")).parameters


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.filterwarnings("ignore::covermap.CovermapWarning")
@pytest.mark.filterwarnings("ignore:KedroServiceSession is experimental")
def test_the_examples_work(page, demo, tmp_path):
    space, names = demo.copy_to(tmp_path), {"__name__": "example"}
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if named := FILE.match(text):
            space.write(named[1], text)
            if named[1].startswith("conf/"):
                assert ConfigLoader(str(space.root / "conf"), Path(named[1]).parent.name).parameters
        elif language == "yaml":
            check_settings(space, text)
        elif language == "python":
            with space.inside():
                exec(compile(text, page.name, "exec"), names)
        elif language in ("bash", "sh"):
            for line in COMMAND.findall(text.replace("\\\n", " ")):
                words = shlex.split(line, comments=True)
                if words[0] == "init":  # it overwrites nothing, and the folder comes with mybook
                    for file in space.root.glob("conf/mybook/*"):
                        file.unlink()
                space.command(shlex.join(words))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!\w+:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_entry_and_setting_is_in_the_manual(refresh):
    def keys(settings):
        for key, value in settings.items():
            yield key
            if isinstance(value, dict) and key != "predictions":
                yield from keys(value)

    manual = " ".join(page.read_text("utf-8") for page in PAGES)
    names = {*refresh, *keys(refresh.manifest["settings"]), *Globals.model_fields}
    assert sorted(name for name in names if not re.search(rf"[`. ]{name}[`.:]", manual)) == []
