"""CUDA graphs. A step of these networks is thousands of small kernels, replayed here as one."""

from collections import Counter
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

WARM_UP_CALLS = 2


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """One for all, since cuBLAS keeps a workspace for every stream that it has ever seen."""
    return torch.cuda.Stream(device)


class Graphed:
    """Calls `function` plainly at first, and then replays it, for each size of batch.

    What it returns is overwritten by the next call. On a CPU it only ever calls `function`.
    """

    def __init__(self, function: Callable[..., Tensor], device: torch.device) -> None:
        self.function = function
        self.stream = _side_stream(device) if device.type == "cuda" else None
        self.pool = torch.cuda.graph_pool_handle() if self.stream else None
        self.calls: Counter[int] = Counter()
        self.graphs: dict[int, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}

    def release(self) -> None:
        """Destroying a graph frees its stream's cuBLAS workspace, which other graphs replay into.

        So release all graphs together, and never leave that to the garbage collector.
        """
        self.graphs.clear()
        self.calls.clear()
        self.pool = torch.cuda.graph_pool_handle() if self.stream else None

    def __call__(self, *inputs: Tensor) -> Tensor:
        if self.stream is None:
            return self.function(*inputs)
        size = len(inputs[0])
        self.calls[size] += 1
        if self.calls[size] <= WARM_UP_CALLS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                output = self.function(*inputs)
            torch.cuda.current_stream().wait_stream(self.stream)
            return output
        if size not in self.graphs:
            graph, held = torch.cuda.CUDAGraph(), [each.clone() for each in inputs]
            with torch.cuda.graph(graph, self.pool, self.stream):
                self.graphs[size] = graph, held, self.function(*held)
        graph, held, output = self.graphs[size]
        for target, source in zip(held, inputs, strict=True):
            target.copy_(source)
        graph.replay()
        return output
