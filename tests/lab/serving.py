import threading
import time
from contextlib import contextmanager

from fhat.lab.server import address, listen, server


@contextmanager
def running(app):
    """Serve on a free port from a background thread. Gives the address."""
    listener, runner = listen(0), server(app)
    thread = threading.Thread(target=runner.run, args=([listener],), daemon=True)
    thread.start()
    while thread.is_alive() and not runner.started:
        time.sleep(0.01)
    try:
        yield address(listener)
    finally:
        runner.should_exit = True
        thread.join()
