"""Kedro's settings for this project."""

import os
from typing import Any

from covermap.project.config import ConfigLoader
from covermap.project.hooks import RunHooks

# The .telemetry file covers the checkout only; this covers an installed wheel too.
os.environ["KEDRO_DISABLE_TELEMETRY"] = "true"
# A process that is forked after LightGBM has run hangs.
os.environ.setdefault("KEDRO_MP_CONTEXT", "spawn")

CONFIG_LOADER_CLASS = ConfigLoader
CONFIG_LOADER_ARGS: dict[str, Any] = {}
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry",)
HOOKS = (RunHooks(),)
