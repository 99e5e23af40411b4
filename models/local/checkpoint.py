"""Finding a model's files: in a folder, in the Hugging Face cache, or by download."""

import hashlib
import json
import math
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import HfApi, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError, HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]
from safetensors import SafetensorError, safe_open

from tocad.errors import ToCADError
from tocad.terminal import say

# No pickles (.bin) and no code (.py): neither is ever loaded.
_WANTED = ("*.json", "*.safetensors", "*.jinja", "*.model", "*.txt")
_TOKENIZERS = ("tokenizer.json", "tokenizer.model", "vocab.json")
_SINGLE, _INDEX = "model.safetensors", "model.safetensors.index.json"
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
    def is_bfloat16(self) -> bool:
        return all(tensor.dtype == "BF16" for tensor in self.tensors.values())

    @cached_property
    def quantization(self) -> str | None:
        """The method, if the weights were saved quantized."""
        settings = _read_json(self.folder / "config.json").get("quantization_config")
        return str(settings.get("quant_method", "bitsandbytes")) if settings else None


def find_checkpoint(name: str) -> Checkpoint:
    """Locate `name`, and its base model if it is an adapter. The network is used only for files not on disk."""
    folder, revision = _locate(name)
    if not (folder / _ADAPTER_CONFIG).is_file():
        return Checkpoint(folder, revision)
    if find_spec("peft") is None:
        raise ToCADError(f"{name} is a PEFT adapter, which needs a package that is not installed: pip install peft")
    base_name = _read_json(folder / _ADAPTER_CONFIG).get("base_model_name_or_path")
    try:
        base, base_revision = _locate(str(base_name))
    except ToCADError as error:
        raise ToCADError(f"cannot find the base model that {folder / _ADAPTER_CONFIG} names: {error}") from error
    return Checkpoint(base, f"{base_revision}+{revision}", adapter=folder)


def _locate(name: str) -> tuple[Path, str]:
    """A folder and its revision."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if problem := _missing_part(folder):
            raise ToCADError(f"{folder} is not a model folder: it has no {problem}")
        return folder.absolute(), _fingerprint(folder)  # the weights are read later, maybe from another working folder
    try:
        validate_repo_id(name)
    except HFValidationError:
        raise ToCADError(f"unknown model {name!r}: no such folder, and not a Hugging Face id") from None
    for config in ("config.json", _ADAPTER_CONFIG):
        cached = try_to_load_from_cache(name, config)
        if isinstance(cached, str) and not _missing_part(folder := Path(cached).parent):
            return folder, folder.name
    if problem := _missing_part(folder := _download(name)):
        raise ToCADError(f"{name} is not a model that can run here: it has no {problem}")
    return folder, folder.name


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
    if (folder / _SINGLE).is_file() or not (folder / _INDEX).is_file():
        return [folder / _SINGLE]
    return [folder / name for name in sorted(set(_read_json(folder / _INDEX).get("weight_map", {}).values()))]


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise ToCADError(f"{path} is damaged: it is not a JSON object") from None


def _files_to_download(names: list[str]) -> list[str]:
    wanted = [name for name in names if "/" not in name and any(fnmatch(name, kind) for kind in _WANTED)]
    spare = [r"consolidated.*", r".*_results\.json", r"trainer_state\.json"]  # second copies, and training's logs
    if _SINGLE in wanted:
        spare.append(r"model-\d+-of-\d+\.safetensors")
    return [name for name in wanted if not re.fullmatch("|".join(spare), name)]


def _download(name: str) -> Path:
    try:
        info = HfApi().model_info(name, files_metadata=True, timeout=20)
        listed = {file.rfilename: file.size for file in info.siblings or ()}
        files = {  # a mirror may list no sizes
            file: listed[file] or get_hf_file_metadata(hf_hub_url(name, file)).size or 0
            for file in _files_to_download(list(listed))
        }
        if not any(file.endswith(".safetensors") for file in files):
            raise ToCADError(f"{name} has no .safetensors weights (pickled weights are never loaded)")
        say(f"Downloading {name}: {sum(files.values()) / 1e9:.1f} GB, once.")
        # File by file, since a mirror may not list a repository's tree. The weights come last, so that a
        # folder that has them is whole.
        in_order = sorted(files, key=lambda file: file.endswith(".safetensors"))
        folders = {Path(hf_hub_download(name, file)).parent for file in in_order}
        if len(folders) > 1:
            raise ToCADError(f"{name} was updated during its download: run the command again")
        return folders.pop()
    except ToCADError:
        raise
    except GatedRepoError:
        raise ToCADError(f"{name} is gated: accept its terms, then run `hf auth login`") from None
    except Exception as error:  # the hub client passes on its HTTP library's errors
        reason = str(error).strip().partition("\n")[0]
        raise ToCADError(
            f"unknown model {name!r}: no such folder, and Hugging Face did not supply it ({reason})"
        ) from error


def _fingerprint(folder: Path) -> str:
    """Changes when a model file is replaced, without reading gigabytes."""
    digest = hashlib.sha256(str(folder.resolve()).encode())
    for file in sorted({file for kind in _WANTED for file in folder.glob(kind)}):
        stat = file.stat()
        digest.update(f"{file.name} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}".encode())
    return digest.hexdigest()[:16]
