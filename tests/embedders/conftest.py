from tests.detectors.conftest import _settings, cat, coffee

__all__ = ["_settings", "cat", "coffee"]
