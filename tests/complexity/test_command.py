import re

import pytest
from click.testing import CliRunner
from PIL import Image

from fastsom.cli import main
from fastsom.complexity import sweep


def run(*options):
    return CliRunner().invoke(main, ["complexity", *map(str, options)])


def test_prints_counts_times_and_the_verdict():
    result = run("--n", 15, "--d", 64, "--sigma", 3)
    assert result.exit_code == 0
    assert re.search(r"search +225 +14,400 +28,575 +224 +[\d,]+ ns", result.stdout)
    assert re.search(r"square.* 49 +3,136 +6,272 +0 +[\d,]+ ns", result.stdout)
    assert "the search is dearer" in result.stdout


def test_the_verdict_follows_sigma():
    assert "the update is dearer" in run("--sigma", 7).stdout


def test_a_map_too_large_to_time_is_still_counted():
    result = run("--n", 5000)
    assert result.exit_code == 0
    assert "1,600,000,000" in result.stdout
    assert "too large to time" in result.stdout


def test_sweep_writes_a_picture(tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "SWEEPS", {"n": (5,), "d": (3,), "sigma": (1,)})
    monkeypatch.chdir(tmp_path)
    assert run("--sweep").exit_code == 0
    with Image.open("complexity.png") as picture:
        assert picture.format == "PNG"


@pytest.mark.parametrize(("option", "value"), [("n", 0), ("d", -1), ("sigma", "nan")])
def test_a_bad_option_is_named(option, value):
    result = run(f"--{option}", value)
    assert result.exit_code == 1
    assert result.stderr.startswith(f"Error: {option} must be")
