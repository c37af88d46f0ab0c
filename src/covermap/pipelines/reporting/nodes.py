"""The report is imported only when a step runs, so that other pipelines do not wait for it."""

from typing import Any


def write_documents(provenance: dict[str, Any], **entries: Any) -> tuple[str, bytes]:
    from covermap.report import Results
    from covermap.report.pack import validation_pack
    from covermap.report.workbook import workbook

    run = Results(entries)
    record = provenance | {"book_fingerprint": entries["book_fingerprint"]}
    return validation_pack(run, record), workbook(run, record)


def draw_coverage(**entries: Any) -> bytes:
    from covermap.report import figures

    return figures.coverage_by(entries).png()


def draw_winners(**entries: Any) -> tuple[bytes, bytes, bytes]:
    from covermap.report import figures

    drawn = figures.winner_map, figures.double_lift, figures.false_winners
    winner_map, double_lift, false_winners = (draw(entries).png() for draw in drawn)
    return winner_map, double_lift, false_winners
