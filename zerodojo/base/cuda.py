"""All that only a GPU can run. torch owns the memory, and numba-cuda compiles the kernels."""

import gc
import os
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray

from zerodojo.base.checks import require_extra
from zerodojo.base.device import Device, Work
from zerodojo.base.errors import InputError, one_line
from zerodojo.base.jit import inlined_kernel, rebound, specialised
from zerodojo.base.timing import COMPILING

_THREADS = 32
"""A block is one warp, so that a few thousand games still spread over all of the card."""
FUNCTION: Any = None
grid: Any = None


class Cuda(Device):
    name, is_parallel = "cuda", True

    def __init__(self) -> None:
        self._side = torch.cuda.Stream()

    def free_bytes(self) -> int:
        return torch.cuda.mem_get_info()[0]

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Any:
        # A kernel cannot be given an empty array, which has no address.
        cuda, shape = _numba_cuda(), tuple(max(1, int(length)) for length in shape)
        like = np.empty((1, *shape[1:]), dtype)
        rows = torch.zeros((shape[0], like.nbytes), dtype=torch.uint8, device="cuda")
        memory = cuda.as_cuda_array(rows).gpu_data
        array = cuda.devicearray.DeviceNDArray(shape, like.strides, like.dtype, gpu_data=memory)
        array.rows = rows
        return array

    def tensor(self, array: Any) -> Any:
        dtype = torch.from_numpy(np.empty(0, array.dtype)).dtype
        return array.rows.view(dtype).view(array.shape)

    def read(self, array: Any) -> NDArray[Any]:
        return array.rows.cpu().numpy().view(array.dtype).reshape(array.shape)

    def take(self, array: Any, rows: NDArray[Any]) -> NDArray[Any]:
        taken = array.rows[torch.from_numpy(rows).cuda()].cpu().numpy()
        return taken.reshape(-1).view(array.dtype).reshape(len(rows), *array.shape[1:])

    def put(self, array: Any, rows: NDArray[Any], values: Any) -> None:
        whole = np.empty((len(rows), *array.shape[1:]), array.dtype)
        whole[:] = values
        octets = whole.reshape(-1).view(np.uint8).reshape(len(rows), array.rows.shape[1])
        places = self.pinned(rows).cuda(non_blocking=True)
        array.rows[places] = self.pinned(octets).cuda(non_blocking=True)

    def pinned(self, array: NDArray[Any]) -> Any:
        return torch.from_numpy(array).pin_memory()

    def fetch(self, tensor: Any) -> Callable[[], NDArray[Any]]:
        copy = torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=True)
        copy.copy_(tensor, non_blocking=True)
        done = torch.cuda.Event(blocking=True)  # The host sleeps, and does not spin.
        done.record()

        def arrived() -> NDArray[Any]:
            done.synchronize()
            return copy.numpy().copy()

        return arrived

    def launcher(self, function: Callable[..., None], count: int, *arguments: Any) -> Work:
        cuda, kernel = _numba_cuda(), _kernel(function)

        def launch(indices: int = count) -> None:
            # On torch's stream it is in order with the network, and joins a graph.
            stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
            kernel[-(-count // _THREADS), _THREADS, stream](indices, arguments)

        with COMPILING.counted():
            launch(0)  # It compiles now, where the clocks allow for that.
        return launch

    def replayed(self, work: Work, beside: Any = None) -> Work:
        graph, pool = torch.cuda.CUDAGraph(), beside and beside.__self__.pool()
        # Libraries set themselves up on first use, which cannot be recorded.
        self._side.wait_stream(torch.cuda.current_stream())
        with self.aside():
            work()
        torch.cuda.current_stream().wait_stream(self._side)
        gc.collect()  # Freeing an earlier graph would break the recording.
        with torch.cuda.graph(graph, pool, capture_error_mode="thread_local"):
            work()
        return graph.replay

    def abandon_recording(self) -> None:
        """torch stays on the recording's stream, and leaves its generator set for recording."""
        torch.cuda.set_stream(torch.cuda.default_stream())
        generator = torch.cuda.default_generators[torch.cuda.current_device()]
        generator.graphsafe_set_state(generator.clone_state())

    def waits_in(self, work: Work) -> bool:
        with warnings.catch_warnings(record=True) as heard:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                work()
            finally:
                torch.cuda.set_sync_debug_mode("default")
        return any("called a synchronizing" in str(one.message) for one in heard)

    def aside(self) -> AbstractContextManager[Any]:
        return torch.cuda.stream(self._side)


def fused_convolution(layer: Any, x: torch.Tensor, skip: torch.Tensor | None) -> torch.Tensor:
    """cuDNN adds the bias and `skip` and takes the ReLU in one kernel, which has no gradient."""
    weight, bias = layer.weight.to(x.dtype), layer.bias.to(x.dtype)
    geometry = layer.stride, layer.padding, layer.dilation, layer.groups
    if skip is None:
        return torch.cudnn_convolution_relu(x, weight, bias, *geometry)
    return torch.cudnn_convolution_add_relu(x, weight, skip, 1.0, bias, *geometry)


def compile_to_ptx(function: Callable[..., None], *arguments: Any) -> str:
    """What `launcher` would run, for arguments on the CPU. It needs no GPU."""
    cuda, card = _numba_cuda(), SimpleNamespace(compute_capability=(7, 5))
    with patch.object(cuda.dispatcher, "get_current_device", lambda: card):
        types = numba.int64, numba.typeof(arguments)
        return cuda.compile_ptx(_bound(function), types, cc=card.compute_capability)[0]


def _for_each_thread(count: int, arguments: tuple[Any, ...]) -> None:
    if grid(1) < count:
        FUNCTION(np.int64(grid(1)), *arguments)


@inlined_kernel
def _no_prefetch(array: Any) -> None:
    pass


def _bound(function: Callable[..., None]) -> Callable[..., None]:
    kernel = rebound(_for_each_thread, FUNCTION=specialised(function, prefetch=_no_prefetch))
    kernel.__globals__["grid"] = _numba_cuda().grid
    return kernel


@cache
def _kernel(function: Callable[..., None]) -> Any:
    kernel = _numba_cuda().jit(_bound(function))
    with suppress(RuntimeError):  # No folder can be written.
        kernel.enable_caching()
    return kernel


@cache
def _numba_cuda() -> Any:
    require_extra("gpu", "running rules on a GPU", "numba_cuda")
    # Numba would wait for the stream at each launch, which a CUDA graph forbids.
    os.environ["NUMBA_CUDA_ARRAY_INTERFACE_SYNC"] = "0"
    os.environ["NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS"] = "0"
    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda needs it, and NumPy 2.5 has none.
    from numba import cuda  # noqa: PLC0415 - it is an extra, and reads those settings as it loads

    # A game's tables would go to constant memory, which holds only 64 KB.
    cuda.cudadrv.nvvm.ADDRSPACE_CONSTANT = cuda.cudadrv.nvvm.ADDRSPACE_GLOBAL
    return cuda


@cache
def cuda_fault() -> str | None:
    """It runs a kernel, as torch also lists cards that are too old for it."""
    if not torch.backends.cuda.is_built():
        return "this build of torch has no CUDA, and zerodojo supports no other GPU"
    try:
        torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, AssertionError) as error:
        return f"torch cannot use CUDA: {one_line(error, 200)}"
    return None


def pick_device(name: str) -> torch.device:
    """`auto` is CUDA where there is a card that works."""
    if name == "cuda" and (fault := cuda_fault()):
        raise InputError(f"CUDA was asked for, but {fault}")
    return torch.device("cpu" if name == "cpu" or cuda_fault() else "cuda")
