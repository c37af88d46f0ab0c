"""A whole refresh from a DataFrame."""

import logging
import os
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd

from covermap.book.settings import BookSettings
from covermap.project.default_conf import DEFAULT_CONF, project_folder
from covermap.runs import Run, load_run
from covermap.utils.arrays import in_pandas
from covermap.utils.errors import CovermapWarning, InputError
from covermap.utils.storage import absolute, as_path

ENV = "notebook"


def refresh(
    frame: Any,
    *,
    target: str,
    features: Sequence[str],
    data_dir: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Run:
    """Run the pipelines of `kedro run` on a table. The result displays its first screen.

    No file of settings is read: what is not given here has its default. The run is stored under
    the environment `notebook`, and compared with the previous one there that has the same target.

    Args:
        frame: The book, as a pandas or Polars DataFrame. It is not changed.
        target, features: The outcome's column, and the rating factors'.
        data_dir: Where the run is stored; by default, `data` in the project's folder.
        settings: Any setting of `book` by its own name, such as `exposure="expo"`, and any other
            as in parameters.yml, such as `alpha=0.05` or `calibration={"levels": [0.995]}`.
    """
    frame = in_pandas(frame)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            "refresh takes a DataFrame. To read a file: covermap.book.read_book(path)."
        )
    is_many = isinstance(features, Iterable) and not isinstance(features, str)
    book = {"target": target, "features": list(features) if is_many else features}
    book |= settings.pop("book", {})
    book |= {name: settings.pop(name) for name in BookSettings.model_fields if name in settings}
    models: Any = book.get("predictions")
    for model, column in (models if isinstance(models, dict) else {}).items():
        if not isinstance(column, str | int):
            raise InputError(
                f"predictions[{model!r}] must name a column. Add the model's out-of-sample "
                f"predictions to the frame, and give that column's name."
            )
    folder = project_folder() / "data" if data_dir is None else absolute(as_path(str(data_dir)))
    run_id = _run(frame, settings | {"book": book, "data_dir": str(folder)})
    return load_run(folder, run_id)


def _run(frame: pd.DataFrame, settings: dict[str, Any]) -> str:
    # Kedro sets up its logging as it is imported, and its default names every load and save.
    os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(DEFAULT_CONF / "logging.yml"))
    from kedro.framework.project import configure_project
    from kedro.framework.session import KedroServiceSession
    from kedro.utils import KedroExperimentalWarning

    from covermap.project.sources import GIVEN_BOOK

    configure_project("covermap")
    run_id, given = uuid4().hex, GIVEN_BOOK.set(frame)
    closing = logging.getLogger("covermap.project.hooks")  # the result displays those lines itself
    closing.disabled = True
    try:
        with tempfile.TemporaryDirectory() as conf, warnings.catch_warnings():
            warnings.simplefilter("ignore", CovermapWarning)  # each is among the run's notes
            # Only this session takes a run id. It is our choice, and nothing a user can act on.
            warnings.filterwarnings("ignore", "KedroServiceSession", KedroExperimentalWarning)
            (Path(conf) / ENV).mkdir()
            options: dict[str, Any] = {"project_path": Path.cwd(), "env": ENV, "conf_source": conf}
            session = KedroServiceSession.create(**options)
            with session:
                session.run(run_id=run_id, runtime_params=settings)
    finally:
        GIVEN_BOOK.reset(given)
        closing.disabled = False
    return run_id
