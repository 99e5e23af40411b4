"""OpenAI's prices, from the table that ships inside DSPy. Nothing is downloaded."""

import gzip
import json
from importlib.resources import files


def price_per_million(name: str) -> tuple[float, float] | None:
    """Dollars per million input and output tokens, where known."""
    try:
        snapshot = files("dspy.clients.model_metadata").joinpath("snapshot.json.gz").read_bytes()
        table = json.loads(gzip.decompress(snapshot))
        entry = table[table[name].get("alias_of", name)]
        return round(entry["input_cost_per_token"] * 1e6, 6), round(entry["output_cost_per_token"] * 1e6, 6)
    except (ImportError, OSError, KeyError):
        return None
