"""What a role holds, and what that costs."""

from typing import Annotated, Any

from pydantic import Field

from lz_api.accelerators import Accelerator
from lz_api.schema import Record, cores, gibibytes
from lz_api.spec import Prices, Resources, Spec

Amount = Annotated[float, Field(ge=0)]


class Usage(Record):
    cpu: Amount = 0
    cpu_limit: Amount = 0  # not priced; 0 is none
    memory: Amount = 0  # GiB
    storage: Amount = 0  # GiB
    accelerators: dict[str, int] = Field(default_factory=dict)

    @classmethod
    def requested(cls, resources: Resources, **others: Any) -> "Usage":
        cpu, memory = resources.requests.cpu, resources.requests.memory
        assert cpu and memory, "the recipe fills in every request"
        limit = cores(resources.limits.cpu) if resources.limits and resources.limits.cpu else 0
        return cls(**{"cpu": cores(cpu), "cpu_limit": limit, "memory": gibibytes(memory), **others})

    @classmethod
    def on(cls, entry: Accelerator | None, resources: Resources) -> "Usage":
        devices = {entry.model or "gpu": entry.devices} if entry and entry.devices else {}
        return cls.requested(resources, accelerators=devices)

    @property
    def threads(self) -> int:
        return max(1, int(self.cpu_limit or self.cpu))


def _lines(usage: Usage, prices: Prices) -> list[tuple[str, float, float | None]]:
    """The name, amount and hourly price of each thing held."""
    lines = [
        ("cpu", usage.cpu, prices.cpu),
        ("memory", usage.memory, prices.memory),
        ("storage", usage.storage, prices.storage),
        *((model, n, prices.accelerators.get(model)) for model, n in usage.accelerators.items()),
    ]
    return [(name, amount, price) for name, amount, price in lines if amount]


def hourly_cost(usage: Usage, prices: Prices) -> float:
    return sum(amount * price for _, amount, price in _lines(usage, prices) if price is not None)


def unpriced(usage: Usage, prices: Prices) -> list[str]:
    """What `hourly_cost` has to leave out."""
    return [name for name, _, price in _lines(usage, prices) if price is None]


def budget_problem(spec: Spec, *usages: Usage) -> str | None:
    """A budget means nothing while cores or accelerators count as free."""
    names = {name for usage in usages for name in unpriced(usage, spec.prices)} - {"memory"}
    fields = ["prices.cpu" if n == "cpu" else f"prices.accelerators.{n}" for n in sorted(names)]
    if spec.stop_when.cost and fields:
        return f"stopWhen.cost needs a price: set {' and '.join(fields)}"
    return None
