"""The compiled kernels: their results, their threads, and the cache of their machine code."""

import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.model.kernels import instructions
from core.model.kernels.linear import Linear
from core.model.kernels.packing import pack, random_signs
from core.model.kernels.threads import use_threads
from core.model.kernels.tile import BITS
from tests.core.model.kernels.digest import digest, numbers
from tests.support.world import ROOT

pytestmark = pytest.mark.skipif(not instructions.SUPPORTED, reason="the kernels need AVX2 or ARM")


def linear_of(weight, bits=6):
    signs = random_signs(weight.shape[1])
    return Linear(pack(weight, signs, bits), 0 * signs, signs, np.zeros(len(weight), np.float32))


def output_of(*arguments, cwd=ROOT, **variables):
    command, env = [sys.executable, *arguments], os.environ | {"PYTHONPATH": str(cwd)} | variables
    return subprocess.run(command, env=env, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@given(st.sampled_from(BITS), st.integers(1, 20), st.integers(1, 3), st.integers(1, 3), st.integers(0, 99))
def test_a_product_is_close_and_a_row_does_not_depend_on_the_others(bits, rows, groups, tiles, seed):
    weight = numbers(32 * tiles, 64 * groups, seed=seed)
    x = numbers(rows, 64 * groups, seed=seed + 1) * np.logspace(-6, 6, rows, dtype=np.float32)[:, None]
    x[:, seed % 64] *= 100  # Real activations have such outliers.
    linear, exact = linear_of(weight, bits), x @ weight.T
    result = linear(x)
    assert (np.linalg.norm(result - exact, axis=1) < 2.0 ** (2 - bits) * np.linalg.norm(exact, axis=1)).all()
    assert np.array_equal(linear(x[-1:]), result[-1:])
    assert np.array_equal(linear(x, plus=exact), exact + result)


def test_zeros_give_zeros_and_what_is_not_a_number_stays_so():
    x = numbers(3, 64)
    assert not linear_of(np.zeros((32, 64), np.float32))(x).any()
    x[0], x[1, 5] = 0, np.nan
    result = linear_of(numbers(32, 64))(x)
    assert not result[0].any() and np.isnan(result[1]).all() and np.isfinite(result[2]).all()


def test_any_number_of_threads_and_callers_get_the_same_bits():
    linear, x = linear_of(numbers(1024, 256)), numbers(19, 256)
    use_threads(1)
    alone = linear(x)
    use_threads(4)
    try:
        with ThreadPoolExecutor(3) as callers:
            assert all(callers.map(lambda _: np.array_equal(linear(x), alone), range(600)))
    finally:
        use_threads(1)


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 can run the code for an older x86")
def test_fresh_code_for_a_processor_with_avx2_alone_gives_the_same_bits(tmp_path):
    older = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+f16c", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert output_of("-m", "tests.core.model.kernels.digest", **older) == digest()


def test_cached_code_is_not_used_after_another_file_has_changed(tmp_path):
    folder = shutil.copytree(ROOT / "core/model/kernels", tmp_path / "core/model/kernels")
    (folder / "sample.py").write_text(
        "from core.model.kernels.compiling import kernel\n"
        "from core.model.kernels.constant import VALUE\n"
        "@kernel\ndef value(): return VALUE\n"
        "print(value(), sum(value.stats.cache_hits.values()))"
    )
    for package in ("core", "core/model"):
        (tmp_path / package / "__init__.py").touch()

    def value_and_cache_hits(value):
        (folder / "constant.py").write_text(f"VALUE = {value}")
        return output_of("-Bm", "core.model.kernels.sample", cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))

    assert [value_and_cache_hits(value) for value in (1, 1, 2)] == ["1 0", "1 1", "2 0"]
