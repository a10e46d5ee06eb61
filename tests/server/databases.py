import pytest

# For a test whose outcome does not hang on the database.
slow_on_postgresql = pytest.mark.parametrize(
    "server", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)], indirect=True
)
