"""Inference through PyTorch, for GPUs.

Each evaluator has its own stream, pinned buffers and CUDA graph. So one thread's copies and search
overlap another's batch, and a batch costs Python five calls however deep the network is.
"""

import threading
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from lz_workloads.go.planes import PLANES
from lz_workloads.jit import Array
from lz_workloads.network.evaluator import Answers, Evaluator, for_the_mover
from lz_workloads.network.module import Network
from lz_workloads.network.weights import Weights

TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp32": torch.float32}
WARM_UP_BATCHES = 3  # cuDNN picks its kernels in these, which it cannot do during a capture


class TorchBackend:
    half = "fp16"

    def __init__(self, weights: Weights, samples: Array, device: str) -> None:
        self.precisions = [self.half, "fp32"]
        self._weights, self._samples, self._device = weights, samples, torch.device(device)
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = False  # or fp32 would be no more exact than fp16

    def exact_answers(self) -> Answers:
        network, samples = self._network("fp32"), self._samples
        return self._evaluator(network, len(samples), as_graph=False)(samples)

    def evaluators(self, precision: str, batch_size: int, count: int) -> list[Evaluator]:
        # Two captures must not overlap, so only the main thread makes any.
        is_alone = threading.current_thread() is threading.main_thread()
        network, as_graph = self._network(precision), is_alone and self._device.type == "cuda"
        return [self._evaluator(network, batch_size, as_graph) for _ in range(count)]

    def _network(self, precision: str) -> Network:
        return Network(self._weights).folded().to(self._device, TYPES[precision])

    def _runner(self, network: Network, planes: Tensor, answers: Tensor) -> Callable[[], object]:
        return lambda: answers.copy_(forward(network, planes.to(self._device)))

    def _evaluator(self, network: Network, batch_size: int, as_graph: bool) -> Evaluator:
        points = network.size**2
        source = torch.zeros((batch_size, points, PLANES), dtype=torch.uint8, pin_memory=as_graph)
        target = torch.zeros((batch_size, points + 2), pin_memory=as_graph)
        questions, answers = source.numpy(), target.numpy()
        run = (
            _Captured(partial(forward, network), source, target)
            if as_graph
            else self._runner(network, source, target)
        )

        # It keeps the network alive, which a graph that reads its weights does not.
        def evaluate(planes: Array) -> Answers:
            questions[:] = planes
            run()
            values = for_the_mover(answers[:, -1], planes, network.value_is_for_black)
            return answers[:, :-1], values

        return evaluate


def forward(network: Network, planes: Tensor) -> Tensor:
    outputs = network(planes)
    return torch.column_stack([outputs.logits, outputs.values]).float()


class _Captured:
    """`function` as a CUDA graph, from one pinned buffer to another."""

    def __init__(
        self, function: Callable[[Tensor], Tensor], source: Tensor, target: Tensor
    ) -> None:
        self._source, self._target, self._input = source, target, source.cuda()
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        self._done = torch.cuda.Event(blocking=True)  # waiting leaves the core to other threads
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            for _ in range(WARM_UP_BATCHES):
                function(self._input)
        # Graphs that were captured on one stream would share its cuBLAS workspace.
        with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
            self._output = function(self._input)

    def __call__(self) -> None:
        with torch.cuda.stream(self._stream):
            self._input.copy_(self._source, non_blocking=True)
            self._graph.replay()
            self._target.copy_(self._output, non_blocking=True)
            self._done.record()
        self._done.synchronize()
