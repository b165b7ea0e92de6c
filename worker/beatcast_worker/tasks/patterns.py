"""The slow analyses of the Patterns page."""

from beatcast_worker.tasks.analyses import Analyse

ANALYSES: dict[str, Analyse] = {}
