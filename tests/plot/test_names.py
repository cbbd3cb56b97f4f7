"""Many, long and foreign names stay readable, and plots speak of the user's columns."""

import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.font_manager import fontManager
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from fastsom import SOM, TableEncoder, plot
from fastsom.plot.lettering import shortened
from tests.plot.reading import cells, color_at, legend_names

RNG = np.random.default_rng(0)
SURVEY = "customer_satisfaction_survey_2024_wave_2_question_about_"


def is_inside_the_figure(artist):
    box, page = artist.get_window_extent(), artist.figure.bbox
    return box.x0 >= 0 and box.y0 >= 0 and box.x1 <= page.x1 and box.y1 <= page.y1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("draw", [plot.class_membership, plot.samples, plot.mesh])
@pytest.mark.parametrize(("count", "name"), [(30, "Sampling site {:02}"), (40, SURVEY + "{:02}")])
def test_many_long_names_leave_the_map_its_room(draw, count, name):
    names = [name.format(number) for number in range(count)]
    ax = draw(SOM.from_weights(RNG.random((8, 10, 2))), RNG.random((count, 2)), names)
    ax.figure.draw_without_rendering()
    assert ax.bbox.height > 300 and is_inside_the_figure(ax.get_legend())
    assert [it[-2:] for it in legend_names(ax)] == [it[-2:] for it in names]


def test_titles_with_one_beginning_differ_and_do_not_overlap():
    ends = ["price", "delivery", "staff"]
    names = [SURVEY + end + "_on_a_scale_from_one_to_ten" * 2 for end in ends]
    panels = plot.feature_maps(SOM.from_weights(RNG.random((4, 4, 3))), feature_names=names)
    panels[0].figure.draw_without_rendering()
    assert all(end in ax.get_title() for end, ax in zip(ends, panels, strict=True))
    assert all(is_inside_the_figure(ax.title) for ax in panels)
    first, second, third = (ax.title.get_window_extent() for ax in panels)
    assert first.x1 < second.x0 and second.x1 < third.x0


@pytest.mark.parametrize("shape", [(9, 6), (12, 3)])
def test_a_long_title_fits_over_a_tall_map(shape):
    som = SOM.from_weights(RNG.random((*shape, 2)))
    names = ["median household income in the postal district, per year", "age"]
    for ax in (
        plot.feature_map(som, 0, feature_names=names),
        *plot.feature_maps(som, feature_names=names),
    ):
        ax.figure.draw_without_rendering()
        assert is_inside_the_figure(ax.title)


def test_a_legend_keeps_clear_of_a_label_of_several_lines():
    som, rows = SOM.from_weights(RNG.random((2, 2, 2))), RNG.random((2, 2))
    ax = plot.mesh(som, rows, ["a", "b"], feature_names=[SURVEY * 2, "y"])
    ax.figure.draw_without_rendering()
    assert (
        ax.get_legend().get_texts()[0].get_window_extent().y1
        < ax.xaxis.label.get_window_extent().y0
    )


def test_the_means_of_a_lone_cluster_are_dark_on_their_blank_cells():
    ax = plot.cluster_profiles(SOM.from_weights([[[0.0], [9.0]]]), [[1], [5]], n_clusters=1)
    assert [(it.get_text(), it.get_color()) for it in ax.texts] == [("3", "k")]


@given(st.lists(st.text("ab", min_size=1, max_size=40), unique=True))
def test_shortened_names_stay_distinct(names):
    short = shortened(names, 12)
    assert len(set(short)) == len(names)
    assert all(len(cut) <= 13 or cut == name for cut, name in zip(short, names, strict=True))


@pytest.mark.filterwarnings("error")
def test_an_installed_font_supplies_the_letters_that_the_usual_one_lacks(tmp_path, monkeypatch):
    font, glyphs = FontBuilder(1000, isTTF=True), [".notdef", "any"]
    font.setupGlyphOrder(glyphs)
    font.setupCharacterMap(dict.fromkeys(map(ord, "温度"), "any"))
    font.setupGlyf(dict.fromkeys(glyphs, TTGlyphPen(None).glyph()))
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Two Letters", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "two.ttf")
    monkeypatch.setattr(fontManager, "ttflist", list(fontManager.ttflist))
    fontManager.addfont(tmp_path / "two.ttf")

    X = pd.DataFrame({"温": [0.0, 1.0], "度": [1.0, 0.0]}, index=["温", "度"])
    som = SOM((1, 2)).fit(X)
    for ax in (
        plot.feature_maps(som)[0],
        plot.mesh(som, X, X.index),
        plot.clusters(som, X.index),
        plot.cluster_profiles(som, X, n_clusters=X.index),
        plot.row_names(som, X),
    ):
        ax.figure.draw_without_rendering()  # Warns of any letter that is missing.


def test_a_term_has_a_map():
    texts = ["cat purr", "cat nap", "bank loan"]
    model = make_pipeline(TfidfVectorizer(), SOM((1, 2), metric="cosine")).fit(texts)
    expected = model[-1].weights_[0, :, model[0].vocabulary_["cat"]]
    assert list(cells(plot.feature_map(model, "cat")).values()) == expected.tolist()
    assert len(plot.unit_profiles(model).collections[1].get_segments()[0]) == 5


@pytest.mark.filterwarnings("error")
def test_the_columns_of_an_encoded_table():
    X = pd.DataFrame(
        {
            "kg": [3.0, 3, 3, 400],
            "pet": ["cat", "cat", "hen", "cow"],
            "size": pd.Categorical(list("SSSL"), list("SML"), ordered=True),
            "void": np.nan,
        }
    )
    encoder = TableEncoder(transforms={"kg": "log1p"}).fit(X)
    rows = np.nan_to_num(encoder.transform(X))
    som = SOM.from_weights([[rows[:3].mean(axis=0), rows[3]]])
    model = make_pipeline(encoder, som)
    kg, pet, size, void = plot.feature_maps(model)
    assert [ax.get_title() for ax in (kg, pet, size, void)] == list(X)
    assert cells(kg) == pytest.approx({(0, 0): 3, (1, 0): 400})
    assert cells(plot.feature_map(model, "pet=hen")) == pytest.approx({(0, 0): 1 / 3, (1, 0): 0})
    assert [it.get_text() for it in size.collections[0].colorbar.ax.get_yticklabels()] == list(
        "SML"
    )
    assert color_at(void, (0, 0)).tolist() == [1, 1, 1]
    ax = plot.feature_map(model, 1)
    assert legend_names(ax) == ["cat", "cow"]
    keys = [key.get_color() for key in ax.get_legend().legend_handles]
    np.testing.assert_array_equal(ax.collections[0].get_facecolor(), keys)
    assert plot.unit_profiles(model).get_title() == "Unit profiles, from 0 to 400"
    assert legend_names(plot.stars(model, ["kg", "pet"])) == ["kg", "pet=cat", "pet=cow", "pet=hen"]


def test_row_names_count_what_does_not_fit():
    X = pd.DataFrame({"x": [3.0, 1, 2, 0, 0.5, 9, np.nan], "who": list("dbcaaez")})
    som = SOM((1, 2), init=[[0.0], [9.0]], n_epochs=0).fit(X[["x"]][:2])
    ax = plot.row_names(som, X, "who", lines=2)
    assert {it.get_position(): it.get_text() for it in ax.texts} == {
        (0, 0): "a\nb\n+2",
        (1, 0): "e",
    }


def test_thumbnails_are_each_units_nearest_row():
    colors = np.eye(3)[:, None, None].repeat(2, axis=1).repeat(2, axis=2)
    som = SOM.from_weights([[[0.0], [5], [9]]])
    for images in colors, list((255 * colors).astype(np.uint8)):
        ax = plot.row_images(som, [[2.0], [1], [8]], images)
        assert [color_at(ax, (x, 0)).tolist() for x in range(3)] == [
            [0, 1, 0],
            [1, 1, 1],
            [0, 0, 1],
        ]
