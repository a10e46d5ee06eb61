from typing import Any

from pydantic import ConfigDict


def example(**body: Any) -> ConfigDict:
    """A request model's `model_config`, which gives the API reference a body to show."""
    return ConfigDict(json_schema_extra={"examples": [body]})
