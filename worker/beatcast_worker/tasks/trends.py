"""The slow analyses of the Trends page."""

from beatcast_worker.tasks.analyses import Analyse

ANALYSES: dict[str, Analyse] = {}
