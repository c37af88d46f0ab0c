"""A refresh as people read it: answers, tables, figures, the pack and the workbook.

Nothing here computes a statistic. `covermap.report.figures` is the part that needs matplotlib.
"""

from covermap.report.answers import Answer, answers
from covermap.report.results import Results

__all__ = ["Answer", "Results", "answers"]
