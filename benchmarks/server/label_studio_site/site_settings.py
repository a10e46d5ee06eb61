# Label Studio's second settings module reads the first's through this one while it is imported.
from core.settings.base import *  # noqa: F403
from core.settings.base import BASE_DATA_DIR, RQ_QUEUES

# The community edition uses no Redis, but would look for one on the usual port.
for _name in RQ_QUEUES:
    RQ_QUEUES[_name] = {"UNIX_SOCKET_PATH": f"{BASE_DATA_DIR}/absent.sock", "DB": 0}
SENTRY_DSN = ""

from core.settings.label_studio import *  # noqa: E402, F403
