"""The commands. Kedro finds them here too, so `kedro run` and `covermap run` are one."""

import atexit
import gc
import io
import re
import sys
import warnings
from contextlib import chdir
from copy import copy
from pathlib import Path
from typing import Any

import click
from kedro.framework import project
from kedro.framework.cli.project import package as kedro_package
from kedro.framework.cli.project import run as kedro_run

import covermap
from covermap.project.conf_files import DEFAULT_ENV, kind_of
from covermap.project.default_conf import project_folder
from covermap.project.failures import short_errors
from covermap.project.overrides import parse_overrides
from covermap.runs import Run
from covermap.runs.finding import open_runs
from covermap.utils.errors import CovermapWarning, InputError, check_choice
from covermap.utils.storage import absolute, as_path
from covermap.wording.coverage import brief


@click.group(name="covermap", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(covermap.__version__)
def cli() -> None:
    """Calibrated prediction intervals for insurance books, and whom they fail."""


def _split_params(context: click.Context, option: click.Parameter, text: Any) -> Any:
    if isinstance(text, dict):  # from --config
        return text
    try:
        return parse_overrides(text or "")
    except InputError as error:
        raise click.BadParameter(str(error)) from error


def _run_options() -> list[click.Parameter]:
    options = [copy(option) for option in kedro_run.params]
    for option in options:
        if isinstance(option, click.Option) and option.name == "params":
            option.callback = _split_params
            option.help = "Settings for this run: alpha=0.05,calibration.methods=[raw,cqr]"
    return options


class _RunCommand(click.Command):
    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        if sum(word.split("=")[0] == "--params" for word in args) > 1:  # only the last would count
            raise click.UsageError("Give --params once, with commas between the settings.", context)
        return super().parse_args(context, args)


@cli.command(cls=_RunCommand, params=_run_options())
@click.pass_context
def run(context: click.Context, /, **options: Any) -> None:
    """Refresh a book, or run some of the pipelines."""
    _prepare_process()
    if (source := options["conf_source"]) and "://" not in source:
        options["conf_source"] = str(Path(source).resolve())
    with short_errors(), warnings.catch_warnings(), chdir(project_folder()):
        warnings.simplefilter("ignore", CovermapWarning)  # each is among the closing notes
        project.configure_project("covermap")
        for name in filter(None, [*options["pipelines"], options["pipeline"]]):
            check_choice(
                "pipeline", name, [n for n in project.pipelines if n != "__default__" or n == name]
            )
        context.invoke(kedro_run, **options)


def _prepare_process() -> None:
    """Settings that suit a command, and that no import may impose on a caller's process."""
    # Imports make most of a run's objects, and none is garbage. Searching them for cycles, as
    # they load and again at exit, took a sixth of a small run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log in a code page that lacks a letter
        sys.stdout.reconfigure(errors="backslashreplace")


@cli.command()
@click.pass_context
def package(context: click.Context) -> None:
    """Package the project, as Kedro does, unless that would ship credentials."""
    conf = project_folder() / "conf"
    for file in conf.rglob("*"):
        is_left_out = file.parent == conf / DEFAULT_ENV and file.suffix == ".yml"
        if (
            file.is_file()
            and not is_left_out
            and kind_of(file.relative_to(conf).as_posix(), ["credentials"])
        ):
            raise click.ClickException(
                f"{file} would be packaged. Move it to {conf / DEFAULT_ENV}/credentials.yml, which "
                f"is left out, and which every environment reads."
            )
    context.invoke(kedro_package)


@cli.command()
@click.argument("book")
@click.option("--target", required=True, help="The column that holds the outcome.")
@click.option("--env", "-e", required=True, help="The new environment's name.")
@click.option("--sheet", help="book.reading.sheet, for a workbook with several.")
@click.option("--encoding", help="book.reading.encoding, such as cp1250.")
@click.option("--separator", help="book.reading.separator, such as ';'.")
@click.option("--decimal", help="book.reading.decimal: '.' or ','.")
@click.option("--day-zero", help="book.reading.day_zero, for dates as numbers: sas or r.")
@click.option("--day-first/--month-first", default=None, help="book.reading.day_first")
def init(book: str, target: str, env: str, **reading: Any) -> None:
    """Draft conf/ENV/ from the file BOOK, for you to check."""
    _prepare_process()
    with short_errors():
        if env == "base" or not re.fullmatch(r"\w[\w.-]*", env):
            raise InputError(f"{env!r} cannot name an environment. Use a plain name, like mybook.")
        root = project_folder()
        folder = root / "conf" / env
        if any(folder.glob("globals*")) or any(folder.glob("parameters*")):
            raise InputError(f"{folder} already holds settings. Choose another name, or remove it.")
        # A relative book_path is read from the project's folder.
        draft = _draft(
            book if root == Path.cwd() else str(absolute(as_path(book))), target, reading
        )
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "globals.yml").write_text(draft.globals_text, encoding="utf-8")
        (folder / "parameters.yml").write_text(draft.parameters_text, encoding="utf-8")
    for note in draft.notes:
        click.echo(note)
    click.echo(f"Check {folder / 'parameters.yml'}, then: covermap run --env {env}")


def _draft(book: str, target: str, reading: dict[str, Any]) -> Any:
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
@click.argument("data_dir", required=False)
@click.option("--env", "-e", envvar="KEDRO_ENV", help="List this environment's runs only.")
@click.option("--conf-source", help="The folder of the environments.")
@click.option("--params", default="", callback=_split_params, help="As for run: data_dir=FOLDER")
def runs(data_dir: str | None, env: str | None, conf_source: str | None, params: Any) -> None:
    """List the complete runs in DATA_DIR, oldest first, with their results."""
    _prepare_process()
    with short_errors():
        if data_dir is None:
            from covermap.project.config import STORAGE, ConfigLoader

            root = project_folder()
            config = ConfigLoader(conf_source or str(root / "conf"), env, params)
            folder = absolute(
                as_path(config.paths.data_dir, config["credentials"].get(STORAGE)), root
            )
        else:
            folder = absolute(as_path(data_dir))
        lines = [
            _describe(run) if isinstance(run, Run) else str(run)
            for run in open_runs(folder)
            if not isinstance(run, Run) or env in (None, run.env)
        ]
    click.echo("\n".join(reversed(lines)) or f"{folder} holds no complete run.")


def _describe(run: Run) -> str:
    if run.kind != "refresh":
        return f"{run.run_id}  {run.env}  {run.kind:7}  {run.sentences[0]}"
    parent = run.manifest["parent"]
    try:
        result = brief(run["headline"])
    except InputError as error:
        result = str(error)
    result += f"; builds on {parent}" if parent else ""
    return f"{run.run_id}  {run.env}  {'partial' if parent else 'refresh'}  {result}"
