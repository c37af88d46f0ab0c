from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

PROJECT = Path(__file__).parents[2]
NOTEBOOKS = {path.stem: nbformat.read(path, 4) for path in (PROJECT / "notebooks").glob("*.ipynb")}


def test_notebooks_are_stored_without_outputs():
    assert set(NOTEBOOKS) == {"who_is_under_covered", "who_wins_where", "two_refreshes_compared"}
    for notebook in NOTEBOOKS.values():
        assert not any(
            cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells
        )


def shown_by_each(folder, opening, monkeypatch):
    """Each notebook's outputs. They share a kernel, cleared in between, to save its start."""
    monkeypatch.setenv("IPYTHONDIR", str(folder / "ipython"))
    cells = [
        new_code_cell(source, metadata={"notebook": name})
        for name, notebook in NOTEBOOKS.items()
        for source in (
            f"%reset -f\n{opening}",
            *(cell.source for cell in notebook.cells if cell.cell_type == "code"),
        )
    ]
    NotebookClient(new_notebook(cells=cells), timeout=120).execute(cwd=folder)
    return {
        name: str([cell.outputs for cell in cells if cell.metadata["notebook"] == name])
        for name in NOTEBOOKS
    }


@pytest.mark.parametrize("through", ["load_run", "kedro"])
def test_notebooks_show_the_latest_refresh(through, awkward_folder, tmp_path, monkeypatch):
    space = awkward_folder.copy_to(tmp_path)
    folder, opening = space.root / "notebooks", ""
    if through == "kedro":
        # One level deeper, so that the notebooks' own "../data" leads nowhere.
        folder = folder / "deeper"
        opening = "%load_ext kedro.ipython\n%reload_kedro --env mybook"
        space.write("pyproject.toml", (PROJECT / "pyproject.toml").read_text("utf-8"))
        (space.root / "src").mkdir()
    folder.mkdir(parents=True)

    shown, run = shown_by_each(folder, opening, monkeypatch), space.latest()

    assert shown["who_is_under_covered"].count("image/svg+xml") == 4
    assert f"{run['headline']['coverage']:.1%}" in shown["who_is_under_covered"]
    assert shown["who_wins_where"].count("image/svg+xml") == 7
    assert "no advice on price" in shown["who_wins_where"]
    assert shown["two_refreshes_compared"].count("image/svg+xml") == 2
    assert run.manifest["previous"] in shown["two_refreshes_compared"]
