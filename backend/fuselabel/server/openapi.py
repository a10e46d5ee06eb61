"""Prints the OpenAPI schema, from which the front end's types are generated."""

import json

from fuselabel.server.app import create_api

if __name__ == "__main__":
    print(json.dumps(create_api().openapi(), indent=1))
