"""One answer of the first screen."""

from dataclasses import dataclass
from html import escape
from typing import Literal

from covermap.wording.numbers import clip

LONGEST_NAME = 60
Tone = Literal["good", "caution", "bad", "neutral"]


@dataclass(frozen=True)
class Answer:
    """`lead` is the answer in a few words, `text` its grounds, and `details` a short list."""

    question: str
    tone: Tone
    lead: str
    text: str = ""
    details: tuple[str, ...] = ()
    after: str = ""

    def __str__(self) -> str:
        lines = [self.question, f"{self.lead} {self.text}", *(f"- {d}" for d in self.details)]
        return "\n".join([*lines, self.after]).strip()

    def _repr_html_(self) -> str:
        question, rest = escape(str(self)).split("\n", 1)
        # These classes keep a notebook from reading the $ in a user's names as mathematics.
        return (
            f'<p class="tex2jax_ignore mathjax_ignore" style="white-space: pre-line">'
            f"<b>{question}</b>\n{rest}</p>"
        )


def name(text: str) -> str:
    return clip(text, LONGEST_NAME)


def few(lines: list[str], most: int = 2) -> tuple[str, ...]:
    """The first lines, and a count of the rest: the answers must fit on one screen."""
    if len(lines) <= most:
        return tuple(lines)
    return (*lines[: most - 1], f"{lines[most - 1]} And {len(lines) - most} more below.")
