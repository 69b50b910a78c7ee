"""A whole `Learner` as one safetensors file: tensors only, so nothing is ever unpickled."""

from collections import defaultdict

import safetensors.torch
import torch
from torch import Tensor

from lz_api import UserError
from lz_workloads.training.learner import Learner

FORMAT_VERSION = 1


def save(learner: Learner) -> bytes:
    tensors = {
        "format": torch.tensor(FORMAT_VERSION),
        "step": torch.tensor(learner.step),
        "samples": torch.tensor(learner.samples),
        "rollbacks": torch.tensor(learner.rollbacks),
        "seed": torch.tensor(learner.seed),
        "shape": torch.tensor([learner.blocks, learner.filters]),
        "share_done": torch.tensor(learner.share_done, dtype=torch.float64),
        **learner.objective.state_dict(prefix="objective/"),
        **learner.average.state_dict(prefix="average/"),
    }
    for optimiser_name, optimiser in learner.optimisers.items():
        for name, parameter in learner.objective.named_parameters():
            for key, tensor in optimiser.state.get(parameter, {}).items():
                tensors[f"{optimiser_name}/{name}/{key}"] = tensor
    return safetensors.torch.save({key: t.cpu().contiguous() for key, t in tensors.items()})


def restored(learner: Learner, content: bytes) -> Learner:
    """The same learner, unless the checkpoint's network is of another size."""
    tensors = safetensors.torch.load(content)
    if (version := int(tensors["format"])) > FORMAT_VERSION:
        raise UserError(f"the checkpoint has format {version}; upgrade lz-operator to read it")
    if (shape := tensors["shape"].tolist()) != [learner.blocks, learner.filters]:
        learner = learner.blank(*shape)
    learner.step, learner.samples = int(tensors["step"]), int(tensors["samples"])
    learner.rollbacks = int(tensors["rollbacks"])
    learner.seed, learner.share_done = int(tensors["seed"]), float(tensors["share_done"])

    sections: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in sorted(tensors.items()):  # the same order on every rank
        section, _, rest = key.partition("/")
        sections[section][rest] = tensor
    learner.objective.load_state_dict(sections["objective"])
    learner.average.load_state_dict(sections["average"])
    parameters = dict(learner.objective.named_parameters())
    for optimiser_name, optimiser in learner.optimisers.items():
        optimiser.state.clear()
        for path, tensor in sections[optimiser_name].items():
            name, _, key = path.partition("/")
            parameter = parameters[name]
            # Fused optimisers need each state in its parameter's memory layout.
            if tensor.ndim:
                tensor = torch.empty_like(parameter).copy_(tensor)
            elif optimiser.defaults["fused"]:  # and their count of steps on the device
                tensor = tensor.to(parameter.device)
            optimiser.state[parameter][key] = tensor
    return learner
