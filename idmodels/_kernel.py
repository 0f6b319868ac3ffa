"""How hot loops are compiled. Set NUMBA_DISABLE_JIT=1 to step through them as plain Python."""

import re
import warnings
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast, overload

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record", covariant=True)

# numba compiles a function again for each literal argument, and these are not literals.
ZERO, TRUE, FALSE = cast(tuple[int, bool, bool], (np.int64(0), np.True_, np.False_))
INLINE_OPTIONS: Any = {"fastmath": {"contract"}, "forceinline": True, "error_model": "numpy"}


class Records(Protocol[Record]):
    """A structured array. An integer indexes a record, and a field's name indexes a column."""

    @overload
    def __getitem__(self, index: int | np.integer, /) -> Record: ...
    @overload
    def __getitem__(self, index: str | slice, /) -> np.ndarray: ...
    def __setitem__(self, index: str | slice, values: object, /) -> None: ...
    def __len__(self) -> int: ...


def create_records(record_type: type[Record], count: int) -> Records[Record]:
    """Return `count` zeroed records, whose fields are the annotations of `record_type`."""
    return cast(Records[Record], np.zeros(count, _create_dtype(cast(type, record_type))))


@cache
def _create_dtype(record_type: type) -> np.dtype:
    return np.dtype((np.record, np.dtype([*record_type.__annotations__.items()], align=True)))


@overload
def jit(function: Function, /) -> Function: ...
@overload
def jit(**options: Any) -> Callable[[Function], Function]: ...
def jit(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with numba: ``@jit``, or ``@jit(options)`` with those of `numba.njit`.

    Parameters
    ----------
    cache
        For a function that Python calls. Its machine code is kept on disk, and runs without the
        GIL. Any other can be called only by compiled code.
    forceinline, inline
        Compile it into its callers: by LLVM, or with ``inline="always"`` by numba, which suits a
        large function with one caller.
    allocates
        It creates arrays. By default it may not, and so does no reference counting. That is
        numba's private option ``_nrt``: docs/architecture.md has the measurement.
    """
    if function is None:
        return partial(jit, **options)
    is_cached, allocates = options.pop("cache", False), options.pop("allocates", False)
    options |= {"nogil": True} if is_cached else {"no_cpython_wrapper": True}
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": allocates}
    compile_ = partial(numba.njit, **options)
    if not is_cached:
        return compile_()(function)

    # numba invalidates a cache only when the function's own file changes, and not its callees'.
    config: Any = numba.config
    path, directory = Path(function.__code__.co_filename), config.CACHE_DIR
    root = Path(directory or path.parent / "__pycache__")
    config.CACHE_DIR = str(root / f"{_compute_checksum(path):x}")
    try:
        return compile_(cache=True)(function)
    except RuntimeError:  # numba found no writable directory
        _warn_uncached()
        return compile_()(function)
    finally:
        config.CACHE_DIR = directory


def needs_compiling(function: Any) -> bool:
    """Return True if `function` can keep its machine code on disk, and has none there yet."""
    directory = function.stats.cache_path if hasattr(function, "stats") else None
    return directory is not None and not any(Path(directory).glob("*.nbi"))


@cache
def _compute_checksum(path: Path) -> int:
    """Return a checksum of a module with compiled code, and of all such that it imports."""
    source = path.read_text(encoding="utf-8") if path.is_file() else ""
    if "_kernel import" not in source:
        return 0
    modules = re.findall(r"^from idmodels\.(\w+\.[\w.]+) import", source, re.MULTILINE)
    paths = (Path(__file__).parent / f"{module.replace('.', '/')}.py" for module in modules)
    return zlib.crc32(f"{source}{[*map(_compute_checksum, paths)]}".encode())


@cache
def _warn_uncached() -> None:
    warnings.warn(
        "idmodels cannot write its cache of compiled code, so each process compiles it again; "
        "set NUMBA_CACHE_DIR to a writable directory",
        stacklevel=1,
    )
