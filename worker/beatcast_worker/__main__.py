"""The worker and the scheduler of `beatcast up`."""

from beatcast.settings import Settings
from beatcast_worker.processes import serve

if __name__ == "__main__":
    serve(Settings(), work=True, schedule=True)
