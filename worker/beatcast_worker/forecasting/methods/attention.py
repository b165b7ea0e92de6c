"""A small network that weighs each token differently from place to place.

It starts from the mixture. The rate stays a weighted sum of the tokens, so each one's share of
the forecast is exact.
"""

import numpy as np
import torch
from torch import nn

from beatcast_worker.forecasting.contract import Matrix
from beatcast_worker.forecasting.features import Rows
from beatcast_worker.forecasting.methods import mixture
from beatcast_worker.forecasting.networks import HELD_OUT_EVERY, tensor, train
from beatcast_worker.forecasting.training import Learned, Sample

HEADS = 3
# With so many incidents, averaging several heads gains nothing.
ENOUGH_FOR_ONE_HEAD = 20_000
HIDDEN = 64
BATCH = 4096
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.1
# Counted in examples: older ones weigh less.
HALF_LIFE = 78
# No token's weight moves by more than e to this power, however odd a new place is.
MAX_SHIFT = 4


class Attention(nn.Module):
    def __init__(self, features: int, tokens: int) -> None:
        super().__init__()
        last = nn.Linear(HIDDEN, tokens + 1)
        for parameter in last.parameters():
            nn.init.zeros_(parameter)
        self.layers = nn.Sequential(nn.Linear(features, HIDDEN), nn.SiLU(), last)

    def forward(self, features: torch.Tensor, plain: torch.Tensor) -> torch.Tensor:
        out = self.layers(features)
        # One output scales the whole unit, and the others shift weight between its tokens.
        return plain * torch.exp(MAX_SHIFT * torch.tanh((out[:, 1:] + out[:, :1]) / MAX_SHIFT))


def learn(sample: Sample, seed: int, heads: int = HEADS) -> Learned:
    sample.refuse_thin()
    weighed = mixture.weighed_tokens(sample)
    mean, spread = sample.rows.features.mean(axis=0), sample.rows.features.std(axis=0) + 0.05

    def inputs(rows: Rows) -> tuple[torch.Tensor, torch.Tensor]:
        return tensor((rows.features - mean) / spread), tensor(weighed(rows))

    features, plain = inputs(sample.rows)
    fading = 0.5 ** (sample.age / HALF_LIFE)
    counts, exposure = tensor(sample.counts * fading), tensor(sample.exposure * fading)

    def loss(network: nn.Module, rows: torch.Tensor) -> torch.Tensor:
        given = (values.index_select(0, rows.to(values.device)) for values in (features, plain))
        rates: torch.Tensor = network(*given).sum(dim=1)
        return (exposure[rows] * rates - counts[rows] * rates.log()).mean()

    def trained(fold: int) -> nn.Module:
        is_held_out = folds == fold
        taught, held_out = (torch.tensor(np.flatnonzero(v)) for v in (~is_held_out, is_held_out))
        return train(
            Attention(features.shape[1], plain.shape[1]),
            lambda network: loss(network, taught[torch.randint(len(taught), (BATCH,))]),
            lambda network: loss(network, held_out),
            # Rare offences get fewer steps, since they support less detail.
            int(np.clip(4 * sample.counts.sum() ** 0.5, 48, 800)),
            LEARNING_RATE,
            WEIGHT_DECAY,
        )

    torch.manual_seed(seed)
    folds = np.unique(sample.age, return_inverse=True)[1] % HELD_OUT_EVERY
    # Each learns from the periods that the others stop by.
    heads = heads if sample.counts.sum() < ENOUGH_FOR_ONE_HEAD else 1
    networks = [trained(fold) for fold in np.unique(folds)[:heads]]

    def parts(rows: Rows) -> Matrix:
        given = inputs(rows)
        return np.asarray(torch.stack([network(*given) for network in networks]).mean(dim=0).cpu())

    return Learned.sum_of(parts)
