from django.core.wsgi import get_wsgi_application

label_studio = get_wsgi_application()


def application(environ, start_response):
    # This page is fetched from the makers' site, and no setting turns that off.
    if environ["PATH_INFO"].startswith("/heidi-tips"):
        start_response("404 Not Found", [])
        return []
    return label_studio(environ, start_response)
