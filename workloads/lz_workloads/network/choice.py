"""Picks the fastest way to run a network on this machine that still gives the right answers."""

import logging

import numpy as np

from lz_api.spec import Precision
from lz_workloads.go.planes import random_positions
from lz_workloads.jit import Array
from lz_workloads.network.accelerators import gpu_count, uses_xla
from lz_workloads.network.evaluator import Answers, Backend, Evaluator
from lz_workloads.network.on_cpu import CpuBackend
from lz_workloads.network.weights import Weights

# Mean errors against fp32, past which a faster precision would start to cost strength.
MAX_POLICY_DIVERGENCE = 0.03
MAX_VALUE_ERROR = 0.06

SAMPLE_POINTS = 7000

ALLOWED: dict[Precision, set[str]] = {
    "auto": {"int8", "bf16", "fp16"},
    "half": {"bf16", "fp16"},
    "fp32": set(),
}

log = logging.getLogger(__name__)


def random_samples(size: int) -> Array:
    return random_positions(max(18, SAMPLE_POINTS // size**2), size)


def best_evaluators(
    weights: Weights, samples: Array, lowest: Precision, batch_size: int, count: int = 1
) -> tuple[str, list[Evaluator]]:
    """The precision, and an evaluator for each thread. `samples` are planes like those to come."""
    backend = _backend(weights, samples)
    for precision in (name for name in backend.precisions if name in ALLOWED[lowest]):
        evaluators = backend.evaluators(precision, batch_size, count)
        answers = _in_batches(evaluators[0], samples, batch_size)
        divergence, value_error = errors(answers, backend.exact_answers())
        is_close = divergence <= MAX_POLICY_DIVERGENCE and value_error <= MAX_VALUE_ERROR
        log.info(
            "%s is off by %.4f in policy and %.4f in value: %s",
            *(precision, divergence, value_error, "using it" if is_close else "too much"),
        )
        if is_close:
            return precision, evaluators
    return "fp32", backend.evaluators("fp32", batch_size, count)


def errors(actual: Answers, expected: Answers) -> tuple[float, float]:
    """The policy's mean KL divergence, and the value's mean absolute error."""
    (logits, values), (true_logits, true_values) = actual, expected
    log_policy, true_log_policy = _log_softmax(logits), _log_softmax(true_logits)
    divergence = (np.exp(true_log_policy) * (true_log_policy - log_policy)).sum(axis=1)
    return float(divergence.mean()), float(np.abs(values - true_values).mean())


def _backend(weights: Weights, samples: Array) -> Backend:
    if uses_xla():
        from lz_workloads.network.on_xla import XlaBackend

        return XlaBackend(weights, samples, "xla")
    if not gpu_count():
        return CpuBackend(weights, samples)
    from lz_workloads.network.on_torch import TorchBackend

    return TorchBackend(weights, samples, "cuda")


def _in_batches(evaluator: Evaluator, planes: Array, batch_size: int) -> Answers:
    logits, values = [], []
    for start in range(0, len(planes), batch_size):
        rows = np.arange(start, start + batch_size) % len(planes)
        batch_logits, batch_values = evaluator(planes[rows])
        logits.append(batch_logits.copy())
        values.append(batch_values.copy())
    return np.concatenate(logits)[: len(planes)], np.concatenate(values)[: len(planes)]


def _log_softmax(logits: Array) -> Array:
    result: Array = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return result
