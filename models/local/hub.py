"""A model's files from Hugging Face: in its cache, or by download."""

import re
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from huggingface_hub import HfApi, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, RevisionNotFoundError

from tocad.errors import ToCADError
from tocad.files import cache_folder, write_atomically
from tocad.terminal import say

# No pickles (.bin) and no code (.py): neither is ever loaded.
WANTED = ("*.json", "*.safetensors", "*.jinja", "*.model", "*.txt")
SINGLE_FILE = "model.safetensors"


def cached_snapshot(name: str, revision: str | None, configs: tuple[str, ...]) -> Path | None:
    found = (try_to_load_from_cache(name, config, revision=revision) for config in configs)
    return next((Path(file).parent for file in found if isinstance(file, str)), None)


def is_known_to_lack(name: str, snapshot: Path, file: str) -> bool:
    """Whether the repository has no such file. Otherwise a download may just have been cut short, or selective."""
    was_asked_for = try_to_load_from_cache(name, file, revision=snapshot.name) is not None
    return was_asked_for or _receipt(snapshot).is_file()


def download(name: str, revision: str | None) -> Path:
    """Files that are in the cache are not fetched again."""
    try:
        info = HfApi().model_info(name, revision=revision, files_metadata=True, timeout=20)
        listed = {file.rfilename: file.size for file in info.siblings or ()}
        files = _files_to_download(list(listed))
        if not any(file.endswith(".safetensors") for file in files):
            raise ToCADError(f"{name} has no .safetensors weights (pickled weights are never loaded)")
        absent = [file for file in files if not isinstance(try_to_load_from_cache(name, file, revision=revision), str)]
        sizes = (  # a mirror may list none
            listed[file] or get_hf_file_metadata(hf_hub_url(name, file, revision=revision)).size or 0 for file in absent
        )
        if (size := sum(sizes)) > 1e7:
            say(f"Downloading {name}: {size / 1e9:.1f} GB, once.")
        # File by file, since a mirror may not list a repository's tree. The weights come last, so that a
        # folder that has them is whole.
        in_order = sorted(files, key=lambda file: file.endswith(".safetensors"))
        folders = {Path(hf_hub_download(name, file, revision=revision)).parent for file in in_order}
    except ToCADError:
        raise
    except Exception as error:  # the hub client passes on its HTTP library's errors
        raise ToCADError(_cause_of(error, name, revision)) from error
    if len(folders) > 1:
        raise ToCADError(f"{name} was updated during its download: run the command again")
    with suppress(OSError):
        write_atomically(_receipt(*folders), name)
    return folders.pop()


def _receipt(snapshot: Path) -> Path:
    return cache_folder() / "downloaded" / snapshot.name


def _files_to_download(names: list[str]) -> list[str]:
    wanted = [name for name in names if "/" not in name and any(fnmatch(name, kind) for kind in WANTED)]
    spare = [r"consolidated.*", r".*_results\.json", r"trainer_state\.json"]  # second copies, and training's logs
    if SINGLE_FILE in wanted:
        spare.append(r"model-\d+-of-\d+\.safetensors")
    return [name for name in wanted if not re.fullmatch("|".join(spare), name)]


def _cause_of(error: BaseException, name: str, revision: str | None) -> str:
    # A refused download comes wrapped, as a file that is not in the cache.
    error = error.__cause__ if isinstance(error.__cause__, HfHubHTTPError) else error
    reason = str(error).strip().partition("\n")[0]
    if isinstance(error, GatedRepoError):
        return f"{name} is gated: accept its terms, then run `hf auth login`"
    if isinstance(error, RevisionNotFoundError):
        return f"{name} has no revision {revision!r}"
    if isinstance(error, OSError) and error.strerror:
        return f"cannot store {name} in Hugging Face's cache: {error.strerror}"
    status = error.response.status_code if isinstance(error, HfHubHTTPError) else None
    if status == 403:
        remedy = "a fine-grained token needs the permission to read gated repositories"
        return f"Hugging Face forbids access to {name} ({error.server_message or reason}): {remedy}"  # type: ignore[attr-defined]
    if status in (401, 404):
        return f"unknown model {name!r}: no such folder, and Hugging Face has none, or none that you may see"
    return f"{name} is no folder, and Hugging Face did not supply it ({reason})"
