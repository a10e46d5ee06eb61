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
