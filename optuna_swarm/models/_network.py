"""The torch side of the LSTM: the network and one epoch of training."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import torch
from torch import Tensor, nn

_ROWS_AT_ONCE = 1024


class Network(nn.Module):
    """Stacked LSTM layers, each followed by dropout, under a linear head.

    All randomness comes from ``generator``, so that networks trained in parallel threads neither
    disturb each other nor the caller's random state.
    """

    def __init__(
        self, inputs: int, units: Sequence[int], outputs: int, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.generator = generator
        sizes = pairwise([inputs, *units])
        self.layers = nn.ModuleList(nn.LSTM(a, b, device="meta") for a, b in sizes)
        self.head = nn.Linear(units[-1], outputs, device="meta")
        self.to_empty(device=generator.device)
        for layer, size in zip(self.layers, units, strict=True):
            for weights in layer.parameters():
                nn.init.uniform_(weights, -(size**-0.5), size**-0.5, generator=generator)
        for weights in self.head.parameters():
            nn.init.zeros_(weights)  # Training starts from the targets' mean.

    def forward(self, sequences: Tensor, dropout: float = 0.0) -> Tensor:
        """Map (steps, rows, inputs) to (rows, outputs)."""
        for depth, layer in enumerate(self.layers, start=1):
            sequences = layer(sequences)[0]
            if depth == len(self.layers):
                sequences = sequences[-1]
            if dropout:
                draws = torch.empty_like(sequences).uniform_(generator=self.generator)
                sequences = sequences * draws.ge_(dropout).div_(1 - dropout)
        outputs: Tensor = self.head(sequences)
        return outputs

    @torch.no_grad()
    def infer(self, sequences: Tensor) -> Tensor:
        """The outputs without dropout, in bounded memory."""
        return torch.cat([self(block) for block in torch.split(sequences, _ROWS_AT_ONCE, 1)])


class Trainer:
    """Adam on the mean squared error, with the gradient's norm clipped at 1."""

    def __init__(self, network: Network, learning_rate: float) -> None:
        self.network = network
        self.weights = list(network.parameters())
        self.optimizer = torch.optim.Adam(self.weights, lr=learning_rate, fused=True)

    def epoch(self, sequences: Tensor, targets: Tensor, batch_size: int, dropout: float) -> float:
        """Pass over the rows once in random order, and return the mean loss."""
        order = torch.randperm(
            len(targets), generator=self.network.generator, device=targets.device
        )
        total = targets.new_zeros(())
        for batch in torch.split(order, batch_size):
            outputs = self.network(sequences.index_select(1, batch), dropout)
            loss = nn.functional.mse_loss(outputs, targets.index_select(0, batch))
            self.optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=True)
            self.optimizer.step()
            total += loss.detach() * len(batch)
        return float(total) / len(targets)

    def halve_rate(self) -> None:
        """Halve the learning rate."""
        self.optimizer.param_groups[0]["lr"] /= 2


@contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Limit torch to ``count`` threads for a while; None leaves it as it is."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
