import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from reports.learning_rule import study as learning_rule
from reports.page import Page


def test_a_page_escapes_text_and_saves_its_figures(tmp_path):
    page = Page(tmp_path / "study.py", "<i>")
    page.text("a <i> `b < c`")
    page.table(pd.DataFrame({"<i>": [0.12345]}, pd.Index(["first"], name="run")))
    page.figure(Figure().subplots(), "empty", '"><i>')
    html = page.write().read_text(encoding="utf-8")
    assert "<i>" not in html
    assert all(
        part in html for part in ["<code>b &lt; c</code>", ">0.123<", ">first<", "empty.png"]
    )
    with Image.open(tmp_path / "empty.png") as image:
        assert image.convert("RGB").getpixel((0, 0)) == (255, 255, 255)


def test_a_batch_epoch_leaves_each_derived_solution_in_place():
    solutions = list(learning_rule.centroid_solutions())
    assert [1, 2.7, 4] in solutions
    for solution in solutions:
        som = learning_rule.train(solution, learning_rule.INPUTS).set_params(method="batch")
        assert som.fit(learning_rule.INPUTS[:, None]).weights_.ravel() == pytest.approx(solution)
