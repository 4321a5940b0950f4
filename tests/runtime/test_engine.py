import numpy as np
from footage import texture

from sideline.runtime.engine import WEIGHTS, Engine


def output():
    engine = Engine(WEIGHTS / "people.onnx")
    engine.prepare([(64, 96)])
    return engine(texture(0, 96, 64))


def test_a_kept_damaged_or_unwritable_cache_gives_the_same_output(tmp_path, monkeypatch):
    monkeypatch.setenv("SIDELINE_CACHE", str(tmp_path))
    fresh = output()
    (kept,) = (tmp_path / "compiled").iterdir()
    written = kept.stat().st_mtime_ns
    np.testing.assert_array_equal(output(), fresh)
    assert kept.stat().st_mtime_ns == written

    data = bytearray(kept.read_bytes())
    data[100_000:900_000] = bytes(800_000)
    kept.write_bytes(data)
    np.testing.assert_array_equal(output(), fresh)

    monkeypatch.setenv("SIDELINE_CACHE", str(kept))  # a file, so nothing can be made in it
    np.testing.assert_array_equal(output(), fresh)
