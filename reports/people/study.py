"""People: Kohonen's two normalizations on a small made-up table, and what each loses."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from fastsom import KohonenNormalizer
from fastsom.datasets import load_people
from reports.page import Page

PEOPLE = load_people(as_frame=True)
X = PEOPLE.data.set_axis(pd.Index(PEOPLE.target_names, name="made-up person"))


def normalized(method):
    return KohonenNormalizer(method).set_output(transform="pandas").fit_transform(X)


def with_norms(table):
    return table.assign(norm=np.linalg.norm(table, axis=1))


def ranges(page, normalizer):
    page.heading("From each column's range to [-1, 1]")
    page.table(X.map("{:g}".format), "The table as it is.")
    ends = {"minimum": normalizer.data_min_, "maximum": normalizer.data_max_}
    page.table(pd.DataFrame(ends, X.columns.rename("column")).map("{:g}".format), "The ranges.")
    shares = X.var() / X.var().sum()
    page.text(
        f"Unscaled, `{shares.idxmax()}` holds {shares.max():.5%} of the variance, and so would "
        "decide every distance. Scaling gives each column the same range."
    )
    page.formula("x = 2 (value - minimum) / (maximum - minimum) - 1")
    page.table(with_norms(normalized("range")), "The table scaled to [-1, 1].")


def multiplicative(page, normalizer):
    scaled, result = normalized("range"), normalized("multiplicative")
    page.heading("Multiplicative normalization")
    page.formula("y = x / |x|")
    page.table(with_norms(result), "Each row divided by its length.")
    pair = normalizer.merged_rows(X, tolerance=1)[0]
    first, second = X.index[pair]
    page.text(
        "Its weakness: only a row's direction from the centre is left, so rows on one ray become "
        f"one. `merged_rows` finds {first} and {second}. Scaled, they are "
        f"{pdist(scaled.iloc[pair])[0]:.3f} apart; normalized, {pdist(result.iloc[pair])[0]:.3f}."
    )
    page.table(X.iloc[pair].map("{:g}".format), "The two people.")


def z_axis(page, normalizer):
    result = normalized("z_axis")
    page.heading("Z-axis normalization")
    page.formula(f"y = (x / √d, √(1 - |x|² / d)),   d = {X.shape[1]}")
    error = np.abs(normalizer.inverse_transform(result) / X - 1).max(axis=None)
    page.table(
        with_norms(result),
        "The synthetic input makes up each row's length, so nothing is lost: the inverse restores "
        f"the table with a relative error of at most {error:.0e}.",
    )
    swamped = normalizer.swamped_rows(X, share=0.99)
    least = normalizer.synthetic_share(X)[swamped].min()
    rows = result.iloc[swamped].to_numpy()
    page.text(
        "Its weakness: near the centre the synthetic input swamps the real ones. `swamped_rows` "
        f"finds {', '.join(X.index[swamped])}, where it is at least {least:.1%} "
        "of the squared length. A network that compares rows by their dot product can hardly tell "
        f"them apart: no product of two of them is below {(rows @ rows.T).min():.3f}."
    )


def comparison(page):
    before = pdist(normalized("range"))
    figure, axes = plt.subplots(1, 2, figsize=(10, 3.8), sharey=True, layout="constrained")
    for ax, method in zip(axes, ["multiplicative", "z_axis"], strict=True):
        ax.scatter(before, pdist(normalized(method)), s=18, color="#0072B2", clip_on=False)
        ax.set(title=method, xlabel="Distance in [-1, 1]", xlim=(0, None), ylim=(0, 2.05))
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("Distance after normalization")
    page.heading("What happens to distances")
    page.figure(figure, "distances", f"One point for each of the {len(before)} pairs of people.")


if __name__ == "__main__":
    page = Page(__file__, "People: normalizing inputs")
    page.text(PEOPLE.DESCR)
    normalizer = KohonenNormalizer().fit(X)
    for section in (ranges, multiplicative, z_axis):
        section(page, normalizer)
    comparison(page)
    page.write()
