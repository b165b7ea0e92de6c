"""The slow analyses of the Trends page."""

from beatcast_worker.tasks.analyses import Analyse
from beatcast_worker.tasks.near_repeats import near_repeats
from beatcast_worker.tasks.outlook import alerts, outlook

ANALYSES: dict[str, Analyse] = {"outlook": outlook, "alerts": alerts, "near-repeats": near_repeats}
