"""The methods. Each is imported only when it is asked for, since some load large libraries."""

from functools import partial
from importlib import import_module

from beatcast.domain import CLASSIFIERS, Method
from beatcast_worker.forecasting.contract import Fit
from beatcast_worker.forecasting.training import fit_learner


def load(method: Method) -> Fit:
    """A method's file has `fit`, or `learn` if it works on the shared features."""
    if method in CLASSIFIERS:
        return partial(fit_learner, partial(import_module(f"{__name__}.classifiers").learn, method))
    module = import_module(f"{__name__}.{method.name.lower()}")
    fit: Fit = module.fit if hasattr(module, "fit") else partial(fit_learner, module.learn)
    return fit
