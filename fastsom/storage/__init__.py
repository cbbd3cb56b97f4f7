"""Saving and loading estimators, without pickle."""

from fastsom.storage.archive import FORMAT_VERSION, ModelFileError, load, save

__all__ = ["FORMAT_VERSION", "ModelFileError", "load", "save"]
