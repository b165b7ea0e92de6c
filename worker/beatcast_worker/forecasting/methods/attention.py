"""A small network that weighs each past rate differently from place to place.

It starts from the mixture. The rate stays a weighted sum of the tokens, so each one's share of
the forecast is exact.
"""

import numpy as np
import torch
from torch import nn

from beatcast_worker.forecasting.features import Matrix, Rows
from beatcast_worker.forecasting.methods import mixture
from beatcast_worker.forecasting.training import Learned, Sample

HIDDEN = 64
BATCH = 4096
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.1
# Counted in examples: older ones weigh less.
HALF_LIFE = 78
# No token's weight moves by more than e to this power, however odd a new place is.
MAX_SHIFT = 4


def learn(sample: Sample, seed: int) -> Learned:
    sample.refuse_thin()
    base = mixture.learn(sample, seed)
    mean, spread = sample.rows.features.mean(axis=0), sample.rows.features.std(axis=0) + 0.05

    def inputs(rows: Rows) -> tuple[torch.Tensor, torch.Tensor]:
        arrays = (rows.features - mean) / spread, base.parts(rows)
        features, plain = (torch.from_numpy(np.ascontiguousarray(array)) for array in arrays)
        return features, plain

    features, plain = inputs(sample.rows)
    fading = 0.5 ** (sample.age / HALF_LIFE)
    counts, exposure = (
        torch.tensor(v * fading, dtype=torch.float32) for v in (sample.counts, sample.exposure)
    )
    torch.manual_seed(seed)
    last = nn.Linear(HIDDEN, plain.shape[1] + 1)
    for parameter in last.parameters():
        nn.init.zeros_(parameter)
    network = nn.Sequential(nn.Linear(features.shape[1], HIDDEN), nn.SiLU(), last)

    def weighed(features: torch.Tensor, plain: torch.Tensor) -> torch.Tensor:
        out = network(features)
        # One output scales the whole unit, and the others shift weight between its tokens.
        return plain * torch.exp(MAX_SHIFT * torch.tanh((out[:, 1:] + out[:, :1]) / MAX_SHIFT))

    # Rare offences get fewer steps, since they support less detail.
    steps = int(np.clip(3 * sample.counts.sum() ** 0.5, 30, 700))
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1)
    for batch in torch.randint(len(counts), (steps, BATCH)):
        rates = weighed(features[batch], plain[batch]).sum(dim=1)
        loss = (exposure[batch] * rates - counts[batch] * rates.log()).mean()
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()

    def parts(rows: Rows) -> Matrix:
        with torch.no_grad():
            return weighed(*inputs(rows)).numpy()

    return Learned(parts)
