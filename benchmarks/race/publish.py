"""Writes the committed results into the docs. `python -m benchmarks.race.publish` redoes that."""

import re
from pathlib import Path

from benchmarks.race import chart, tables
from benchmarks.race.standings import Race

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "benchmarks" / "results" / "race.json"
CHART = ROOT / "docs" / "images" / "race.png"
PAGES = (ROOT / "docs" / "performance.md", ROOT / "README.md")
_SECTIONS = (tables.headline, tables.summary, tables.setup, tables.details)


def filled(page: str, race: Race) -> str:
    """`page` with each table of the race between its `<!-- name -->` and `<!-- /name -->`."""
    sections = {section.__name__: section for section in _SECTIONS}
    return re.sub(
        rf"<!-- ({'|'.join(sections)}) -->.*?<!-- /\1 -->",
        lambda found: f"<!-- {found[1]} -->\n{sections[found[1]](race)}\n<!-- /{found[1]} -->",
        page,
        flags=re.DOTALL,
    )


def publish() -> None:
    race = Race.load(RESULTS)
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8"), race), encoding="utf-8")
    CHART.parent.mkdir(exist_ok=True)
    chart.draw(race).savefig(CHART, dpi=100)


if __name__ == "__main__":
    publish()
