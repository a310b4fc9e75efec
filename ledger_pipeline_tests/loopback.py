"""Running a test's own server."""

import threading
from contextlib import contextmanager


@contextmanager
def serving(server):
    """Serve in a thread, and yield the address."""
    thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_address[1]}"
    finally:
        server.shutdown()
        server.server_close()
        thread.join()
