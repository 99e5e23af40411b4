"""A benchmark's file, fetched once, checked against its hash and cached."""

from pathlib import Path
from urllib.request import urlretrieve

from tocad.errors import ToCADError
from tocad.terminal import say


def downloaded(url: str, sha256: str, path: Path, credit: str, advice: str) -> Path:
    """`advice` tells a user who is offline what to do."""
    import pooch  # slow, and every command's flags name the benchmarks

    if not path.is_file():
        say(f"Downloading {path.name} of {credit}")
    fetch = _copy if url.startswith("file:") else pooch.HTTPDownloader(timeout=30)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, sha256, path.name, path.parent, downloader=fetch)
    except OSError as error:
        raise ToCADError(f"cannot download {url} ({error}); {advice}") from error
    except ValueError as error:
        raise ToCADError(f"{url} does not have the expected SHA-256 hash, so it was not used") from error
    return path


def _copy(url: str, destination: str, _pooch: object) -> None:
    urlretrieve(url, destination)
