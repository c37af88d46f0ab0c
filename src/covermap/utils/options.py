"""scikit-learn's protocol for options, so that `sklearn.clone` and its searches work."""

from dataclasses import fields
from typing import Any, Self

from covermap.utils.errors import check_choice


class HasOptions:
    """For a dataclass whose options are the fields that it shows. The others are fitted."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options by name."""
        return {own.name: getattr(self, own.name) for own in fields(self) if own.repr}  # type: ignore[arg-type]

    def set_params(self, **options: Any) -> Self:
        """Change some options. Whatever was fitted is forgotten."""
        for name in options:
            check_choice("option", name, self.get_params())
        self.__dict__ = type(self)(**self.get_params() | options).__dict__
        return self
