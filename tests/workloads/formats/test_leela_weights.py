import gzip
import io
from dataclasses import replace

import numpy as np
import pytest
import torch

from lz_api import UserError
from lz_workloads.formats.leela_weights import read_weights, write_weights
from lz_workloads.network.weights import Weights
from tests.workloads.leelaz import assert_leelaz_agrees
from tests.workloads.networks import exact_evaluator, lively_network


def text_of(weights):
    stream = io.BytesIO()
    write_weights(weights, stream)
    return stream.getvalue()


@pytest.fixture(scope="module")
def small():
    return lively_network(7).to_weights()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        gzip.compress,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text + b"\n\n",
        lambda text: text.rstrip(),
    ],
)
def test_weights_come_back_as_they_were_written(tmp_path, small, saved):
    (tmp_path / "weights").write_bytes(saved(text_of(small)))
    assert read_weights(tmp_path / "weights").to_bytes() == Weights.of(small.layers).to_bytes()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: b"", "first line"),
        (lambda text: b"\x89PNG\r\n\xff", "first line"),
        (lambda text: gzip.compress(b"g170-b6c96\n8\n22\n19\ntrunk\n6\n@BIN@\xff"), "KataGo"),
        (lambda text: text[: len(text) // 2], r"19 \+ 8B"),
        (lambda text: gzip.compress(text)[:5000], "ended before"),
        (lambda text: text.replace(b" ", b" 1 ", 1), "line 2 has 1297 numbers, not 1296"),
        (lambda text: text.replace(b" ", b" nan ", 1), "line 2 has a number that is not finite"),
        (lambda text: text.replace(b" ", b" one ", 1), "line 2"),
        (lambda text: gzip.compress(b"1\n" + b"0" * 2**27, 1), "limit"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, small, spoil, cause):
    (tmp_path / "weights").write_bytes(spoil(text_of(small)))
    with pytest.raises(UserError, match=cause):
        read_weights(tmp_path / "weights")


def test_leelaz_agrees_with_the_module_that_was_exported(tmp_path):
    network = lively_network(19)
    (tmp_path / "weights").write_bytes(text_of(network.to_weights()))

    def evaluate(planes):
        logits, values, *_ = network(torch.from_numpy(planes))
        return logits.detach().numpy(), values.detach().numpy()

    assert_leelaz_agrees(tmp_path / "weights", evaluate)


@pytest.mark.parametrize("value_is_for_black", [False, True])
def test_leelaz_agrees_with_our_reading_of_a_file_with_real_batch_norm(
    tmp_path, value_is_for_black
):
    network = lively_network(19)
    folded = replace(network.to_weights(), value_is_for_black=value_is_for_black)
    lines = text_of(folded).decode().splitlines()
    tower = list(network.tower)
    for index, layer in enumerate(tower):
        shift = layer.norm.bias.detach() * 0.001
        tensors = layer.convolution.weight, shift, layer.norm.running_mean, layer.norm.running_var
        lines[1 + 4 * index : 5 + 4 * index] = [
            " ".join(map(str, np.ravel(tensor.tolist()))) for tensor in tensors
        ]
    assert tower[0].norm.running_var.min() < 1e-5  # where the sign of epsilon shows
    (tmp_path / "weights").write_text("\n".join(lines) + "\n")
    assert_leelaz_agrees(
        tmp_path / "weights", exact_evaluator(read_weights(tmp_path / "weights"), 1)
    )
