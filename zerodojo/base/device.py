"""Where arrays live and kernels run. This is the CPU; `cuda.py` has the GPU, which acts alike."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import psutil
from numba import typeof
from numpy.typing import DTypeLike, NDArray

from zerodojo.base.jit import inner_kernel, specialised

Work = Callable[[], None]
FUNCTION: Any = None


@inner_kernel
def _for_each(count: int, arguments: tuple[Any, ...]) -> None:
    for index in range(count):
        FUNCTION(index, *arguments)


class Device:
    """Its arrays go to kernels as they are. The host reaches them only through these methods."""

    name = "cpu"
    is_parallel = False
    """Whether a kernel's indices run at once, while the host goes on."""

    def free_bytes(self) -> int:
        return psutil.virtual_memory().available

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Any:
        return np.zeros(shape, dtype)

    def tensor(self, array: Any) -> Any:
        """The same memory as a torch tensor."""
        return import_module("torch").from_numpy(array)

    def read(self, array: Any) -> NDArray[Any]:
        """A copy, once the work that was launched is done."""
        return array.copy()

    def take(self, array: Any, rows: NDArray[Any]) -> NDArray[Any]:
        return array.take(rows, axis=0)

    def put(self, array: Any, rows: NDArray[Any], values: Any) -> None:
        array[rows] = values

    def pinned(self, array: NDArray[Any]) -> Any:
        """A tensor on the host, from which a copy to the device need not be waited for."""
        return import_module("torch").from_numpy(array)

    def fetch(self, tensor: Any) -> Callable[[], NDArray[Any]]:
        """Start a copy to the host. The call that it gives waits for it, and for no later work."""
        copy: NDArray[Any] = tensor.numpy().copy()
        return lambda: copy

    def launcher(self, function: Callable[..., None], count: int, *arguments: Any) -> Work:
        """Gives a call that runs the kernel `function(index, *arguments)` for each index."""
        loop: Any = specialised(_for_each, FUNCTION=function)
        # Finding the arguments' types at each call would take longer than a small launch does.
        return partial(loop.executable.compile(typeof((count, arguments)).types), count, arguments)

    def replayed(self, work: Work, beside: Work | None = None) -> Work:
        """`work` as one launch. It must change tensors only in place, and may be run once here.

        It shares the working memory of an earlier one `beside` it.
        """
        return work

    def abandon_recording(self) -> None:
        """After `replayed` has failed."""

    def waits_in(self, work: Work) -> bool:
        """Run it, and tell whether it made the host wait for the device."""
        work()
        return False

    def aside(self) -> AbstractContextManager[Any]:
        """What is asked within it does not wait for the work that was launched before."""
        return nullcontext()
