"""The short version of a report."""

from collections.abc import Mapping
from typing import Any

from app.report.sections import section_for
from app.report.wording import number, with_interval


def ranked_judges(scheme: Mapping[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Best first, whatever order the stored JSON kept."""
    return sorted(scheme["judges"].items(), key=lambda entry: (entry[1]["rank"] or 0, entry[0]))


def headline_rows(report: dict[str, Any]) -> list[dict[str, str]]:
    """A row per question and judge, best first. Every row has the same columns."""
    rows = []
    for name, scheme in report["schemes"].items():
        key, title = next(iter(section_for(scheme["kind"]).HEADLINES.items()))
        rows += [
            {
                "Question": name,
                "Judge": judge,
                "Verdict": figures["verdict"]["status"],
                "Right": number(figures["accuracy_all"]["value"]),
                "Agreement (95% interval)": f"{title.lower()} {with_interval(figures[key])}",
                "Items": f"{figures[key]['n']:,} of {scheme['counts']['gold']:,}",
            }
            for judge, figures in ranked_judges(scheme)
        ]
    return rows
