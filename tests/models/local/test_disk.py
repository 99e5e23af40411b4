import pytest

from tocad import load_lm
from tocad.models.backend import ChatRequest

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def keeping_small_models(monkeypatch):
    monkeypatch.setattr("tocad.models.local.disk._WORTH_KEEPING", 0)
    monkeypatch.setattr("tocad.models.local.disk._DISK_TO_LEAVE", 0)


@pytest.fixture
def start(tiny_model, monkeypatch):
    """Loads the model in int8, and gives a reply and the number of layers that were quantized for it."""
    from tocad.models.local import int8

    quantized, quantize = [], int8._quantize_weight
    monkeypatch.setattr(int8, "_quantize_weight", lambda *a, **k: quantized.append(1) or quantize(*a, **k))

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


def after_demos(folder, demo, question, **options):
    """From a fresh start and past the reply cache: the reply, and the tokens that were computed for it."""
    backend = load_lm(folder, **{"cache": True, **options}).engine.backend
    turns = [("user", "a long demo " * 10), ("assistant", demo), ("user", question)]
    reply = backend.complete(ChatRequest([{"role": role, "content": text} for role, text in turns], max_tokens=12))
    return reply.text, backend.loaded.batcher.tokens_computed - backend.loaded.batcher.decoders[0].drafts_rejected


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_demos_are_computed_once_and_change_no_reply(tiny_model, tmp_path, dtype):
    expected, all_tokens = after_demos(tiny_model, "yes", "second?", dtype=dtype, cache=False)
    assert not (tmp_path / "cache/prefixes").exists()
    after_demos(tiny_model, "yes", "first?", dtype=dtype)
    reply, tokens = after_demos(tiny_model, "yes", "second?", dtype=dtype)
    assert (reply, tokens < all_tokens / 4) == (expected, True)
    assert after_demos(tiny_model, "no", "second?", dtype=dtype)[1] > all_tokens / 2
    for file in (tmp_path / "cache/prefixes").iterdir():
        file.write_bytes(file.read_bytes()[:-400] + bytes(400))
    assert after_demos(tiny_model, "yes", "second?", dtype=dtype) == (expected, all_tokens)


def test_demos_that_left_the_memory_are_read_from_disk_again(tiny_model):
    backend = load_lm(tiny_model, cache=True).engine.backend

    def tokens_for(demo, question):
        turns = [("user", f"{demo} " * 100), ("assistant", "yes"), ("user", question)]
        backend.load()
        earlier = backend.loaded.batcher.tokens_computed
        backend.complete(ChatRequest([{"role": role, "content": text} for role, text in turns], max_tokens=1))
        return backend.loaded.batcher.tokens_computed - earlier

    first = tokens_for("a", "first?")
    (decoder, *_) = backend.loaded.batcher.decoders
    decoder._scheduler.adopt([0] * decoder._cache.capacity)  # evicts all else
    assert tokens_for("a", "second?") < first / 4


def test_the_oldest_prefixes_make_room(tiny_model, tmp_path, monkeypatch):
    def largest():
        return max((tmp_path / "cache/prefixes").iterdir(), key=lambda file: file.stat().st_size)

    after_demos(tiny_model, "one", "?")
    oldest = largest()
    monkeypatch.setattr("tocad.models.local.disk._MOST_FOR_PREFIXES", 1.5 * oldest.stat().st_size)
    after_demos(tiny_model, "two", "?")
    assert (oldest.exists(), largest().stat().st_size > 10_000) == (False, True)


def test_the_weights_that_were_used_longest_ago_make_room(tmp_path, monkeypatch):
    from tests.support.tiny import save_tiny

    def start(name):
        load_lm(models[name], dtype="int8").engine.backend.load()
        return set((tmp_path / "cache/weights").iterdir())

    models = {name: save_tiny(tmp_path / name) for name in "abc"}
    (first,) = start("a")
    size = sum(file.stat().st_size for file in first.iterdir())
    monkeypatch.setattr("tocad.models.local.disk._MOST_FOR_WEIGHTS", 2.5 * size)
    (second,) = start("b") - {first}
    start("a")
    kept = start("c")
    assert (len(kept), first in kept, second in kept) == (2, True, False)


def test_a_trial_that_was_passed_is_not_made_again(tiny_model, monkeypatch):
    expected = after_demos(tiny_model, "yes", "?")[0]
    monkeypatch.setattr("tocad.models.local.fast_path._trial_error", None)
    assert after_demos(tiny_model, "yes", "?")[0] == expected
