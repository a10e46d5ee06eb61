import re
from pathlib import Path

from fuselabel.server.app import create_api

ROOT = Path(__file__).parents[2]


def test_the_front_ends_types_know_every_call():
    """`make api-types` mends this."""
    generated = (ROOT / "frontend/src/api/schema.d.ts").read_text()
    schema = create_api().openapi()
    assert set(re.findall(r'"(/api/[^"]+)": \{', generated)) == set(schema["paths"])
    for name, model in schema["components"]["schemas"].items():
        for field in model.get("properties", {}):
            assert re.search(rf"\b{field}\??:", generated), f"{name}.{field} is missing"
