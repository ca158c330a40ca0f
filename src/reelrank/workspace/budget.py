"""The memory and threads that a run may use, and how each library is held to them."""

import ctypes
import math
import os
import re
import sys
from dataclasses import dataclass

from reelrank.errors import ReelrankError

MB = 10**6
_UNITS = {"m": MB, "mi": 2**20, "g": 10**9, "gi": 2**30, "t": 10**12, "ti": 2**40}
# Python with every library loaded and the kernels compiled, before any data.
_LIBRARIES = 450 * MB
_DUCKDB_PER_THREAD = 100 * MB


@dataclass(frozen=True)
class Budget:
    memory: int
    threads: int

    @classmethod
    def parse(cls, memory: str, threads: int | None) -> Budget:
        if threads is not None and threads < 1:
            raise ReelrankError(f"Threads must be at least 1, not {threads}.")
        return cls(parse_size(memory, "Memory"), threads or _cores())

    def bind_libraries(self) -> None:
        """Size the pools that libraries create on import. It has no effect on those already loaded."""
        if self.threads < _cores():
            for variable in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
                os.environ[variable] = str(self.threads)
        # NumPy's BLAS on macOS cannot be limited once it is loaded, and results must not depend on its threads.
        os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
        # OpenMP threads that spin while they wait make LightGBM many times slower beside any other busy program.
        # A few microseconds of it spare them most of their naps.
        if "OMP_WAIT_POLICY" not in os.environ:
            os.environ["OMP_WAIT_POLICY"] = "passive"
            os.environ.setdefault("GOMP_SPINCOUNT", "1000")

    def fits(self, data_bytes: float) -> bool:
        return _LIBRARIES + data_bytes <= self.memory

    def require(self, data_bytes: float, job: str) -> None:
        """Refuse a job that must hold `data_bytes` at once, if they do not fit."""
        if not self.fits(data_bytes):
            enough = math.ceil((_LIBRARIES + data_bytes) / (50 * MB)) * 50
            raise ReelrankError(
                f"{self.memory // MB}MB of memory is too little for {job}. Use --memory {enough}MB or more."
            )

    @property
    def spare(self) -> int:
        return max(self.memory - _LIBRARIES, 100 * MB)

    @property
    def duckdb_config(self) -> dict[str, str]:
        # DuckDB's limit leaves out some of its buffers, and each of its threads holds several.
        limit = max(int(0.7 * self.spare), 2 * _DUCKDB_PER_THREAD)
        return {"memory_limit": f"{limit}B", "threads": str(min(self.threads, limit // _DUCKDB_PER_THREAD))}

    def block_users(self, bytes_per_user: int) -> int:
        """How many users to handle at once. Blocks beyond a thousand are no faster."""
        return max(1, min(1000, self.spare // 4 // bytes_per_user))


def parse_size(text: str, what: str) -> int:
    size = re.fullmatch(r"(\d+(?:\.\d+)?) *([mgt]i?)b?", str(text).strip().lower())
    if not size:
        raise ReelrankError(f"{what} must be a size such as 800MB or 2GB, not {text!r}.")
    return int(float(size[1]) * _UNITS[size[2]])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def return_freed_memory() -> None:
    """glibc keeps freed memory resident unless asked, which would add one step's peak to the next's."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
