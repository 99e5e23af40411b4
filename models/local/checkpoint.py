"""A model's files, in a folder or from Hugging Face, and what their headers tell."""

import hashlib
import json
import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]
from safetensors import SafetensorError, safe_open

from tocad.errors import ToCADError, option
from tocad.models.local import hub

_TOKENIZERS = ("tokenizer.json", "tokenizer.model", "vocab.json")
_TEMPLATES = ("tokenizer_config.json", "chat_template.jinja")
_INDEX = "model.safetensors.index.json"
_ADAPTER_CONFIG, _ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


class StoredTensor(NamedTuple):
    file: Path
    dtype: str
    size: int


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    revision: str
    adapter: Path | None = None
    """A PEFT adapter's folder, to apply to the model in `folder`."""

    @property
    def tokenizer_folder(self) -> Path:
        return self.adapter if self.adapter and _has_tokenizer(self.adapter) else self.folder

    @property
    def weight_files(self) -> list[Path]:
        return _weight_files(self.folder)

    @cached_property
    def tensors(self) -> dict[str, StoredTensor]:
        """Read from the files' headers alone."""
        found = {}
        for file in self.weight_files:
            try:
                with safe_open(file, framework="numpy") as weights:
                    for name in weights.keys():  # noqa: SIM118 (not iterable)
                        header = weights.get_slice(name)
                        found[name] = StoredTensor(file, header.get_dtype(), math.prod(header.get_shape()))
            except SafetensorError as error:
                raise ToCADError(f"cannot read the weights in {file}: {error}") from error
        return found

    @property
    def parameters(self) -> int:
        return sum(tensor.size for tensor in self.tensors.values())

    @property
    def expert_parameters(self) -> int:
        return sum(tensor.size for name, tensor in self.tensors.items() if re.search(r"\.experts\.|_moe\.", name))

    @property
    def embedding_parameters(self) -> int:
        return sum(tensor.size for name, tensor in self.tensors.items() if re.search(r"embed|wte", name))

    @property
    def has_output_layer(self) -> bool:
        """Otherwise it is tied to the embedding."""
        return any("lm_head" in name for name in self.tensors)

    @cached_property
    def dtypes(self) -> list[str]:
        """Those that its weights are stored in, the commonest first."""
        sizes: Counter[str] = Counter()
        for tensor in self.tensors.values():
            sizes[{"BF16": "bfloat16", "F16": "float16"}.get(tensor.dtype, "float32")] += tensor.size
        return [dtype for dtype, _ in sizes.most_common()]

    @property
    def family(self) -> str:
        return str(_read_json(self.folder / "config.json").get("model_type", ""))

    @cached_property
    def quantization(self) -> str | None:
        """The method, if the weights were saved quantized."""
        settings = _read_json(self.folder / "config.json").get("quantization_config")
        return str(settings.get("quant_method", "bitsandbytes")) if settings else None


def find_checkpoint(name: str, hub_revision: str | None = None) -> Checkpoint:
    """Locate `name`, and its base model if it is an adapter. The network is used only for files not on disk."""
    folder, revision = _locate(name, hub_revision)
    if not (folder / _ADAPTER_CONFIG).is_file():
        return Checkpoint(folder, revision)
    if find_spec("peft") is None:
        raise ToCADError(f"{name} is a PEFT adapter, which needs a package that is not installed: pip install peft")
    adapter = _read_json(folder / _ADAPTER_CONFIG)
    base_name = str(adapter.get("base_model_name_or_path"))
    try:
        base, base_revision = _locate(base_name, None if Path(base_name).is_dir() else adapter.get("revision"))
    except ToCADError as error:
        raise ToCADError(f"cannot find the base model that {folder / _ADAPTER_CONFIG} names: {error}") from error
    return Checkpoint(base, f"{base_revision}+{revision}", adapter=folder)


def _locate(name: str, revision: str | None) -> tuple[Path, str]:
    """A folder and its revision."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if revision:
            raise ToCADError(f"{option('revision')} is for a model on Hugging Face, but {name} is a folder")
        if problem := _missing_part(folder):
            raise ToCADError(f"{folder} is not a model folder: it has no {problem}")
        return folder.absolute(), _fingerprint(folder)  # the weights are read later, maybe from another working folder
    try:
        validate_repo_id(name)
    except HFValidationError:
        raise ToCADError(f"unknown model {name!r}: no such folder, and not a Hugging Face id") from None
    cached = hub.cached_snapshot(name, revision, ("config.json", _ADAPTER_CONFIG))
    if cached and not _missing_part(cached):
        return (folder := _with_its_template(name, cached)), folder.name
    if problem := _missing_part(folder := hub.download(name, revision)):
        raise ToCADError(f"{name} is not a model that can run here: it has no {problem}")
    return folder, folder.name


def _with_its_template(name: str, snapshot: Path) -> Path:
    """Without it, a chat model would be prompted as a base model."""
    settings = snapshot / "tokenizer_config.json"
    has_one = any(snapshot.glob("chat_template.*")) or (settings.is_file() and "chat_template" in _read_json(settings))
    lacks_one = all((snapshot / file).is_file() or hub.is_known_to_lack(name, snapshot, file) for file in _TEMPLATES)
    if has_one or lacks_one or (snapshot / _ADAPTER_CONFIG).is_file():
        return snapshot
    try:
        return hub.download(name, snapshot.name)
    except ToCADError as error:
        raise ToCADError(
            f"the cached copy of {name} has no chat template, and cannot be completed ({error}). "
            f"If it is a base model, give its folder as {option('name')}: {snapshot}"
        ) from error


def _missing_part(folder: Path) -> str | None:
    no_pickles = "(pickled weights are never loaded)"
    if (folder / _ADAPTER_CONFIG).is_file():
        return None if (folder / _ADAPTER_WEIGHTS).is_file() else f"{_ADAPTER_WEIGHTS} {no_pickles}"
    if not (folder / "config.json").is_file():
        return "config.json"
    if absent := [file.name for file in _weight_files(folder) if not file.is_file()]:
        return f"{absent[0]} {no_pickles}"
    return None if _has_tokenizer(folder) else "tokenizer"


def _has_tokenizer(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _TOKENIZERS)


def _weight_files(folder: Path) -> list[Path]:
    """Those that transformers reads. Mistral's repositories hold the weights a second time, as `consolidated`."""
    if (folder / hub.SINGLE_FILE).is_file() or not (folder / _INDEX).is_file():
        return [folder / hub.SINGLE_FILE]
    return [folder / name for name in sorted(set(_read_json(folder / _INDEX).get("weight_map", {}).values()))]


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise ToCADError(f"{path} is damaged: it is not a JSON object") from None


def _fingerprint(folder: Path) -> str:
    """Changes when a model file is replaced, without reading gigabytes."""
    digest = hashlib.sha256(str(folder.resolve()).encode())
    for file in sorted({file for kind in hub.WANTED for file in folder.glob(kind)}):
        stat = file.stat()
        digest.update(f"{file.name} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}".encode())
    return digest.hexdigest()[:16]
