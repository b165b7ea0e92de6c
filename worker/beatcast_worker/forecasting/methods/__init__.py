"""The methods, a file each. One is imported only when it is asked for."""

from importlib import import_module

from beatcast_worker.forecasting.contract import Fit

METHODS = ("count", "kde", "mixture")
DEFAULT = "mixture"


def load(name: str) -> Fit:
    fit: Fit = import_module(f"{__name__}.{name}").fit
    return fit
