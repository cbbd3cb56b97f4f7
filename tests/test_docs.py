"""The manual's Python examples run, its links lead somewhere, and public names are documented."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import fastsom

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def public_names():
    packages = [name for name in dir(fastsom) if inspect.ismodule(getattr(fastsom, name))]
    for module in [fastsom, *(import_module(f"fastsom.{it}") for it in [*packages, "files"])]:
        yield from (it for name in module.__all__ if callable(it := getattr(module, name)))


def test_every_public_function_and_class_has_an_example():
    """`--doctest-modules` runs them."""
    names = [it for it in public_names() if not it.__name__.endswith("Error")]
    assert [it.__name__ for it in names if ">>>" not in (it.__doc__ or "")] == []


def test_every_public_method_has_a_docstring():
    bases = {base for it in filter(inspect.isclass, public_names()) for base in it.__mro__}
    members = {
        f"{base.__name__}.{name}": getattr(base, name)
        for base in bases
        for name, member in vars(base).items()
        if base.__module__.startswith("fastsom") and name[0] != "_" and hasattr(member, "__get__")
    }
    assert [name for name, member in members.items() if not member.__doc__] == []
