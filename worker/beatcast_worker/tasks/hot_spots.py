"""The slow analyses of the Map page."""

from beatcast_worker.tasks.analyses import Analyse

ANALYSES: dict[str, Analyse] = {}
