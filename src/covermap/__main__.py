"""The `covermap` command."""

import os

from covermap.project.default_conf import DEFAULT_CONF


def main() -> None:
    # Kedro sets up its logging as it is imported, and its default names every load and save.
    if not os.path.exists("conf/logging.yml"):
        os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(DEFAULT_CONF / "logging.yml"))
    from covermap.cli import cli

    cli(prog_name="covermap")


if __name__ == "__main__":
    main()
