"""Reads manifests from files, merges them, applies `--set`, and explains what is wrong."""

import difflib
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from lz_api import UserError
from lz_api.schema import Json, merged
from lz_api.spec import Manifest

MAX_FILE_BYTES = 2**20
MAX_DEPTH = 32
MAX_VALUES = 100_000

# `kubectl get -o yaml` adds these, and `kubectl apply` takes them back without complaint.
SERVER_METADATA = {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"}


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# As kubectl reads them: 1e6 is a number, and 2027-01-02 is text.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[0-9]*\.?[0-9]+[eE][-+]?[0-9]+$"), "-+.0123456789"
)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def load(files: Sequence[Path], assignments: Sequence[str] = ()) -> Manifest:
    """Later files win over earlier ones, and assignments (`training.batchSize=512`) over all."""
    return validate(_composed([read(file) for file in files], assignments))


def compose_each(files: Sequence[Path], assignments: Sequence[str] = ()) -> list[Json]:
    """As `load`, unchecked, for each of the runs that one of the files holds."""
    choices = [_read_all(file, "manifest") for file in files]
    if sum(len(documents) > 1 for documents in choices) > 1:
        raise UserError("only one of the files may hold several runs")
    return [_composed(documents, assignments) for documents in product(*choices)]


def _composed(documents: Sequence[Json], assignments: Sequence[str]) -> Json:
    return reduce(merged, [*documents, *map(parse_assignment, assignments)], {})


def validate(document: Json) -> Manifest:
    document = _without_nulls({key: value for key, value in document.items() if key != "status"})
    if isinstance(metadata := document.get("metadata"), dict):
        document["metadata"] = {k: v for k, v in metadata.items() if k not in SERVER_METADATA}
    try:
        return Manifest.model_validate(document)
    except ValidationError as error:
        problems = dict(_explain(problem) for problem in error.errors())
        raise UserError("\n".join(f"{path}: {why}" for path, why in problems.items())) from None


def read(file: Path, what: str = "manifest") -> Json:
    if len(documents := _read_all(file, what)) > 1:
        raise UserError(f"{file} holds {len(documents)} documents; give one in each file")
    return documents[0]


def _read_all(file: Path, what: str) -> list[Json]:
    with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"{file} is over 1 MiB, which is too large for a {what}")
    documents = _parse(content, str(file))
    if not documents or not all(isinstance(document, dict) for document in documents):
        raise UserError(f"{file} holds no {what}: expected a mapping of fields")
    return documents


def _parse(content: bytes, source: str) -> list[Any]:
    try:
        depth = 0
        for event in yaml.parse(content, _Loader):  # libyaml overflows the stack on deep nesting
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise UserError(f"{source} is nested more than {MAX_DEPTH} levels deep")
        for root in yaml.compose_all(content, _Loader):
            _refuse_runaway_aliases(root, source)
        return [document for document in yaml.load_all(content, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{source}{line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{source} is not YAML or JSON: {str(error).splitlines()[0]}") from None


def _refuse_runaway_aliases(root: yaml.Node, source: str) -> None:
    pending, count = [(root, 0)], 0
    while pending:
        node, depth = pending.pop()
        children = list(_children(node))
        count += len(children)
        if count > MAX_VALUES or depth > MAX_DEPTH:
            raise UserError(f"{source} expands past {MAX_VALUES:,} values or {MAX_DEPTH} levels")
        pending += [(child, depth + 1) for child in children]


def _children(node: yaml.Node) -> Iterator[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        yield from node.value
    elif isinstance(node, yaml.MappingNode):
        for pair in node.value:
            yield from pair


def parse_assignment(assignment: str) -> Json:
    path, equals, text = assignment.partition("=")
    keys = path.strip().split(".")
    if not equals or not all(keys) or len(keys) > MAX_DEPTH:
        raise UserError(f"--set {assignment}: expected PATH=VALUE, such as training.batchSize=512")
    if keys[0] not in ("spec", "metadata"):
        keys.insert(0, "spec")
    value = next(iter(_parse(text.encode(errors="surrogateescape"), f"--set {path}")), None)
    for key in reversed(keys[1:]):
        value = {key: value}
    return {keys[0]: value}


def _without_nulls(value: Any) -> Any:
    """The API server takes a null as a field left out."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _explain(problem: ErrorDetails) -> tuple[str, str]:
    path, fields = "", _fields(Manifest)
    siblings: list[str] = []
    for key in problem["loc"]:
        if isinstance(key, int):
            path += f"[{key}]"
        elif path.endswith(".cpu"):
            break  # what follows names a member of a union, not a field
        else:
            path += f".{key}"
            siblings, fields = list(fields), _fields(fields.get(key))
    if blamed := problem.get("ctx", {}).get("blames"):
        return f"{path}.{blamed}"[1:], problem["msg"]
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(problem["loc"][-1]), siblings, n=1)
        hint = f"did you mean {close[0]}?" if close else f"expected {', '.join(siblings)}"
        return path[1:], f"unknown field; {hint}"
    if problem["type"] == "missing":
        return path[1:], "is required"
    message = problem["msg"].replace("Input should", "must")
    if problem["type"] == "model_type":
        message = "must be a mapping of fields"
    elif problem["type"] == "string_type" and path.endswith((".cpu", ".duration", ".size")):
        message = "needs a unit, as in 500m (cores), 10m (time) or 5Gi (size)"
    return path[1:], f"{message} (got {str(problem['input'])[:60]!r})"


def _fields(annotation: Any) -> Json:
    """The fields of the model within a type such as `list[Model]` or `Model | None`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {f.alias or name: f.annotation for name, f in annotation.model_fields.items()}
    return next(filter(None, map(_fields, get_args(annotation))), {})
