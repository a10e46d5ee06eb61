import pytest
from skimage import data


@pytest.fixture(scope="session")
def cat():
    """451 × 300 pixels, CC0."""
    return data.chelsea()


@pytest.fixture(scope="session")
def coffee():
    """600 × 400 pixels, CC0."""
    return data.coffee()


@pytest.fixture(scope="module", autouse=True)
def _settings(tmp_path_factory):
    """Exact arithmetic, and a cache of compiled models that is not the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FUSELABEL_CACHE_DIR", str(tmp_path_factory.mktemp("compiled")))
        patch.setenv("FUSELABEL_PRECISION", "full")
        patch.setenv("FUSELABEL_DEVICE", "cpu")
        yield
