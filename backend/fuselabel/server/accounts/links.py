from fuselabel.server.settings import Settings


def link_to(settings: Settings, local_url: str, page: str, secret: str) -> str:
    """The secret follows a #, so that it reaches no proxy and no log."""
    return f"{(settings.public_url or local_url).rstrip('/')}/{page}#token={secret}"
