"""Finding a model's files: in a folder, in the Hugging Face cache, or by download."""

import hashlib
import json
import math
import sys
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from huggingface_hub import HfApi, get_hf_file_metadata, hf_hub_url, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError, HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]
from safetensors import SafetensorError, safe_open

from tocad.errors import ToCADError

# No pickles (.bin) and no code (.py): neither is ever loaded.
_WANTED = ("*.json", "*.safetensors", "*.jinja", "*.model", "*.txt")
_TOKENIZERS = ("tokenizer.json", "tokenizer.model", "vocab.json")


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    revision: str

    @cached_property
    def tensors(self) -> dict[str, tuple[Path, str, int]]:
        """Each tensor's file, stored type and size, read from the headers alone."""
        found = {}
        for file in sorted(self.folder.glob("*.safetensors")):
            try:
                with safe_open(file, framework="numpy") as weights:
                    for name in weights.keys():  # noqa: SIM118 (not iterable)
                        header = weights.get_slice(name)
                        found[name] = (file, header.get_dtype(), math.prod(header.get_shape()))
            except SafetensorError as error:
                raise ToCADError(f"cannot read the weights in {file}: {error}") from error
        return found

    @property
    def parameters(self) -> int:
        return sum(size for _, _, size in self.tensors.values())

    @property
    def is_bfloat16(self) -> bool:
        return all(stored == "BF16" for _, stored, _ in self.tensors.values())


def find_checkpoint(name: str) -> Checkpoint:
    """Locate `name`. The network is used only when the files are not on disk."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if problem := _missing_part(folder):
            raise ToCADError(f"{folder} is not a model folder: it has no {problem}")
        return Checkpoint(folder, _fingerprint(folder))
    try:
        validate_repo_id(name)
    except HFValidationError:
        raise ToCADError(f"unknown model {name!r}: no such folder, and not a Hugging Face id") from None
    cached = try_to_load_from_cache(name, "config.json")
    if isinstance(cached, str) and not _missing_part(Path(cached).parent):
        folder = Path(cached).parent
    else:
        folder = _download(name)
    return Checkpoint(folder, revision=folder.name)


def _missing_part(folder: Path) -> str | None:
    if not (folder / "config.json").is_file():
        return "config.json"
    if not any(folder.glob("*.safetensors")):
        return ".safetensors weights (pickled weights are never loaded)"
    if not any((folder / name).is_file() for name in _TOKENIZERS):
        return "tokenizer"
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_bytes())["weight_map"].values() if index.is_file() else ()
    return next((shard for shard in shards if not (folder / shard).is_file()), None)


def _download(name: str) -> Path:
    try:
        info = HfApi().model_info(name, files_metadata=True, timeout=20)
        files = {  # a mirror may list no sizes
            file.rfilename: file.size or get_hf_file_metadata(hf_hub_url(name, file.rfilename)).size or 0
            for file in info.siblings or ()
            if "/" not in file.rfilename and any(fnmatch(file.rfilename, kind) for kind in _WANTED)
        }
        if not any(file.endswith(".safetensors") for file in files):
            raise ToCADError(f"{name} has no .safetensors weights (pickled weights are never loaded)")
        print(f"Downloading {name}: {sum(files.values()) / 1e9:.1f} GB, once.", file=sys.stderr)
        return Path(snapshot_download(name, allow_patterns=list(files)))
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
