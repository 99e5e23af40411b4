import pytest

from tocad import load_lm

pytestmark = pytest.mark.slow


@pytest.fixture
def start(tiny_model, monkeypatch):
    """Loads the model in int8, and gives a reply and the number of layers that were quantized for it."""
    from tocad.models.local import linear, weight_cache

    monkeypatch.setattr(weight_cache, "_WORTH_KEEPING", 0)
    monkeypatch.setattr(weight_cache, "_DISK_TO_LEAVE", 0)
    quantized, quantize = [], linear._quantize_weight
    monkeypatch.setattr(linear, "_quantize_weight", lambda *a, **k: quantized.append(1) or quantize(*a, **k))

    def start():
        quantized.clear()
        return load_lm(tiny_model, dtype="int8")("a", max_tokens=12), len(quantized)

    return start


def test_weights_are_quantized_once_and_damage_is_repaired(start, tmp_path):
    reply, layers = start()
    assert (layers, start()) == (15, (reply, 0))
    flipped, torn, emptied, *_ = (tmp_path / "cache/weights").glob("*/*")
    content = flipped.read_bytes()
    flipped.write_bytes(content[:-9] + bytes([content[-9] ^ 1]) + content[-8:])
    torn.write_bytes(torn.read_bytes()[:-100])
    emptied.write_bytes(b"")
    assert (start(), start()) == ((reply, 3), (reply, 0))


def test_other_weights_do_not_get_the_old_ones(start, tiny_model):
    from tests.support.tiny import save_tiny

    reply, _ = start()
    save_tiny(tiny_model, seed=1)
    other, layers = start()
    assert (other != reply, layers) == (True, 15)


def test_a_cache_that_cannot_be_written_costs_only_time(start, tmp_path):
    (tmp_path / "cache").write_text("a file, so nothing can be made under it")
    (reply, layers), again = start(), start()
    assert (layers, again) == (15, (reply, 15))
