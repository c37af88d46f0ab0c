"""The commands. Kedro finds them here too, so `kedro run` and `covermap run` are one."""

import re
import warnings
from copy import copy
from pathlib import Path
from typing import Any

import click
from kedro.framework import project
from kedro.framework.cli.project import run as kedro_run
from kedro.utils import find_kedro_project
from omegaconf import OmegaConf

from covermap.core.errors import CovermapWarning, InputError
from covermap.pipelines.summary.sentences import brief
from covermap.project.failures import short_errors
from covermap.runs import Run, list_runs


@click.group(name="covermap", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="covermap")
def cli() -> None:
    """Calibrated prediction intervals for insurance books, and whom they fail."""


def _project_path() -> Path:
    return find_kedro_project(Path.cwd()) or Path.cwd()


def _split_params(context: click.Context, option: click.Parameter, text: Any) -> Any:
    """As Kedro does, but a comma parts settings only before a key, so a value can be a list."""
    if isinstance(text, dict):  # from --config
        return text
    items = [item.strip() for item in re.split(r",(?=[^,=]*=|\s*$)", text) if item.strip()]
    for item in items:
        if not re.match(r"[^=]+=", item):
            raise click.BadParameter(f"{item!r} is not key=value.")
    with short_errors():
        return OmegaConf.to_container(OmegaConf.from_dotlist(items))


def _run_options() -> list[click.Parameter]:
    options = [copy(option) for option in kedro_run.params]
    for option in options:
        if isinstance(option, click.Option) and option.name == "params":
            option.callback = _split_params
            option.help = "Settings for this run: alpha=0.05,calibration.methods=[raw,cqr]"
    return options


@cli.command(params=_run_options())
@click.pass_context
def run(context: click.Context, /, **options: Any) -> None:
    """Refresh a book, or run some of the pipelines."""
    with short_errors(), warnings.catch_warnings():
        warnings.simplefilter("ignore", CovermapWarning)  # each is among the closing notes
        project.configure_project("covermap")
        context.invoke(kedro_run, **options)


@cli.command()
@click.argument("book", type=click.Path(path_type=Path))
@click.option("--target", required=True, help="The column that holds the outcome.")
@click.option("--env", "-e", required=True, help="The new environment's name.")
@click.option("--sheet", help="book.reading.sheet, for a workbook with several.")
@click.option("--encoding", help="book.reading.encoding, such as cp1250.")
@click.option("--separator", help="book.reading.separator, such as ';'.")
@click.option("--decimal", help="book.reading.decimal: '.' or ','.")
@click.option("--day-first/--month-first", default=None, help="book.reading.day_first")
def init(book: Path, target: str, env: str, **reading: Any) -> None:
    """Draft conf/ENV/ from the file BOOK, for you to check."""
    with short_errors():
        if env == "base" or not re.fullmatch(r"\w[\w.-]*", env):
            raise InputError(f"{env!r} cannot name an environment. Use a plain name, like mybook.")
        root = _project_path()
        folder = root / "conf" / env
        if any(folder.glob("globals*")) or any(folder.glob("parameters*")):
            raise InputError(f"{folder} already holds settings. Choose another name, or remove it.")
        # A relative book_path is read from the project's folder.
        draft = _draft(book if root == Path.cwd() else book.resolve(), target, reading)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "globals.yml").write_text(draft.globals_text, encoding="utf-8")
        (folder / "parameters.yml").write_text(draft.parameters_text, encoding="utf-8")
    for note in draft.notes:
        click.echo(note)
    click.echo(f"Check {folder / 'parameters.yml'}, then: covermap run --env {env}")


def _draft(book: Path, target: str, reading: dict[str, Any]) -> Any:
    from covermap.book import ReadingSettings, draft_environment
    from covermap.project.validation import validated

    given = {name: value for name, value in reading.items() if value is not None}
    try:
        return draft_environment(book, target, validated(ReadingSettings, given))
    except InputError as error:
        if "book.reading" not in str(error):
            raise
        raise InputError(f"{error} `covermap init --help` shows how to give it here.") from None


@cli.command()
@click.argument("data_dir", required=False, type=click.Path(path_type=Path))
@click.option("--env", "-e", help="List this environment's runs only, from its data_dir.")
@click.option("--conf-source", help="The folder of the environments.")
@click.option("--params", default="", callback=_split_params, help="As for run: data_dir=FOLDER")
def runs(data_dir: Path | None, env: str | None, conf_source: str | None, params: Any) -> None:
    """List the complete runs in DATA_DIR, oldest first, with their results."""
    with short_errors():
        if data_dir is None:
            from covermap.project.config import ConfigLoader

            root = _project_path()
            config = ConfigLoader(conf_source or str(root / "conf"), env, params)
            data_dir = root / config["globals"]["data_dir"]
        lines = [_describe(run) for run in list_runs(data_dir, env=env)]
    click.echo("\n".join(reversed(lines)) or f"{data_dir} holds no complete run.")


def _describe(run: Run) -> str:
    if run.kind == "quote":
        return f"{run.run_id}  {run.env}  quote    {run.sentences[0]}"
    parent = run.manifest["parent"]
    result = brief(run["headline"]) if run.is_intact("headline") else "its files were removed"
    result += f"; builds on {parent}" if parent else ""
    return f"{run.run_id}  {run.env}  {'partial' if parent else 'refresh'}  {result}"
