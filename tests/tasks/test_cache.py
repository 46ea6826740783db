import os
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from firmcast.evaluation.fitting import Fit
from firmcast.jobs import Job
from schemas.settings import ModelSettings
from tasks.cache import Cache, key_and_size
from tests.running import ROOT

FRAME = pl.DataFrame({"a": [1.0, 0.0, None], "b": ["x", "y", "z"]})


def key(*arguments, function=max):
    return key_and_size(Job("any name", function, arguments))[0]


def test_equal_content_has_one_key_however_it_lies_in_memory():
    pieces = pl.concat([FRAME[:1], FRAME[1:], FRAME], rechunk=False).head(3)
    assert key(FRAME, FRAME) == key(pieces, FRAME.clone())


def test_any_difference_in_a_job_gives_another_key():
    frames = [
        FRAME,
        FRAME.reverse(),
        FRAME.head(2),
        FRAME.fill_null(0),
        FRAME.fill_null(float("nan")),
        FRAME.with_columns(pl.col("a") + 1e-15),
        FRAME.with_columns(pl.col("a").reverse()),
        FRAME.cast({"a": pl.Float32}),
        FRAME.rename({"a": "c"}),
        pl.DataFrame({"a": [1, 2], "b": [2, 1]}),
        pl.DataFrame({"a": [2, 1], "b": [1, 2]}),
    ]
    others = [ModelSettings(), ModelSettings(seed=1), np.zeros(2), np.zeros((2, 1)), 1, True]
    keys = [*map(key, frames), *map(key, others), key(FRAME, function=min)]
    assert len(set(keys)) == len(keys)


def test_the_key_follows_the_source_of_the_science_from_process_to_process(tmp_path):
    for package in "firmcast", "schemas", "tasks":
        shutil.copytree(ROOT / package, tmp_path / package)
    code = (
        "import polars as pl; from tasks.cache import *\n"
        "print(key_and_size(Job('', max, (pl.DataFrame({'a': ['x', None]}),))))"
    )

    def key_there():
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)

    before = key_there()
    assert key_there() == before
    with (tmp_path / "firmcast/methods/mean_reversion.py").open("a") as source:
        source.write("PULL = 0.5\n")
    assert key_there() != before


def test_a_jobs_size_counts_the_frames_and_arrays_inside_its_arguments():
    fit = Fit(pl.DataFrame({"a": np.zeros(100_000)}), None, None, 0)
    _, size = key_and_size(Job("", max, ({"member": fit}, np.zeros(50_000))))
    assert 1_200_000 <= size < 1_210_000


def test_results_come_back_and_damaged_ones_do_not(tmp_path):
    cache = Cache(tmp_path / "cache", 10**6)
    cache.put("a", (Fit(FRAME, None, None, np.float64(2)), np.arange(3), {"why": "too few"}))
    fit, array, plain = cache.get("a")
    assert_frame_equal(fit.forecasts, FRAME)
    assert (fit.seconds, array.tolist(), plain) == (2, [0, 1, 2], {"why": "too few"})

    content = (cache.folder / "a").read_bytes()
    (cache.folder / "misplaced").write_bytes(content)
    (cache.folder / "a").write_bytes(content[:-5])
    assert [cache.get(name) for name in ("a", "misplaced", "absent")] == [None] * 3


def test_a_result_of_another_type_is_not_built(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    cache = Cache(tmp_path / "cache", 10**6)
    cache.put("a", MakesAFolder())
    assert cache.get("a") is None
    assert not (tmp_path / "made").exists()


def test_the_results_used_longest_ago_make_room(tmp_path):
    cache = Cache(tmp_path, 3500)
    for age, name in enumerate("abc"):
        cache.put(name, b"x" * 1000)
        os.utime(tmp_path / name, (age, age))
    cache.get("a")
    cache.put("d", b"x" * 1000)
    cache.put("too large", b"x" * 4000)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a", "c", "d"]
