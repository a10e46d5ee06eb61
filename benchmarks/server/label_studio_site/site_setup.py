"""Create the tables and the accounts, and write the accounts' tokens to a file."""

import json
import sys
from pathlib import Path

import django
from django.core.management import call_command


def main(tokens: str, count: str, password: str) -> None:
    django.setup()
    from organizations.functions import create_organization
    from users.models import User

    call_command("migrate", verbosity=0)
    users = [User.objects.create_user(f"user{n}@example.com", password) for n in range(int(count))]
    organization = create_organization("Benchmark", users[0], legacy_api_tokens_enabled=True)
    for user in users:
        organization.add_user(user)
        user.active_organization = organization
        user.save()
    Path(tokens).write_text(json.dumps([user.auth_token.key for user in users]))


main(*sys.argv[1:])
