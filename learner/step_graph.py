"""Records a training step as one CUDA graph, once its first runs have shown that it can be."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from zerodojo.base.device import Device, Work
from zerodojo.base.errors import one_line
from zerodojo.learner.nets.network import Tensors

Batch = dict[str, Tensors]
_TRACED_RUNS, _WATCHED_RUN = (1, 2), 3
"""Counted in a row of batches with the same shapes. In run 0, code sets itself up."""
RUNS_TO_RECORD = _WATCHED_RUN + 2


class StepGraph:
    """Each call takes exactly one step, whether it is tried out, recorded or replayed.

    Batches of other shapes than the recorded one run eagerly.
    """

    def __init__(
        self,
        device: Device,
        step: Callable[[Batch], Tensor],
        notify: Callable[[str], None],
        is_wanted: bool,
    ) -> None:
        self._device, self._step, self._notify, self._is_wanted = device, step, notify, is_wanted
        self._shapes: list[Any] = []
        self._run = 0
        self._trace: list[Any] = []
        self._replay: Work | None = None
        self._inputs: Batch = {}
        self._results = torch.empty(0)

    @property
    def is_recorded(self) -> bool:
        return self._replay is not None

    def __call__(self, batch: Batch) -> Tensor:
        """The batch is on the host. The results are valid until the next call."""
        if self._replay and _shapes_of(batch) == self._shapes:
            for name, group in batch.items():
                for key, tensor in group.items():
                    self._inputs[name][key].copy_(tensor, non_blocking=True)
            self._replay()
            return self._results
        place = self._device.name
        batch = {
            name: {
                key: x.to(place, non_blocking=True, copy=self._is_wanted) for key, x in one.items()
            }
            for name, one in batch.items()
        }
        if not self._is_wanted:
            return self._step(batch)
        shapes = _shapes_of(batch)
        self._run, self._shapes = (self._run + 1) * (shapes == self._shapes), shapes
        if fault := self._try(batch) if self._run <= _WATCHED_RUN else self._record(batch):
            self._is_wanted = False
            self._notify(f"Training steps run eagerly, and not as a CUDA graph, as {fault}.")
        return self._results

    def _try(self, batch: Batch) -> str | None:
        """A recording that fails is hard to undo, and some that succeed are wrong."""

        def step() -> None:
            self._results = self._step(batch)

        if self._run in _TRACED_RUNS:
            with torch.compiler.set_stance("force_eager"), _Trace(self._device.name) as trace:
                step()
            earlier, self._trace = self._trace, trace.operations
            if self._run != _TRACED_RUNS[0] and earlier != trace.operations:
                return "the network's operations change from step to step"
            return trace.fault
        has_waited = self._device.waits_in(step)
        return "the network waits for the GPU" if has_waited and self._run else None

    def _record(self, batch: Batch) -> str | None:
        self._inputs, self._results = batch, torch.empty_like(self._results)
        self._is_wanted, has_run, fault = False, False, None

        def step() -> None:
            nonlocal has_run
            self._results.copy_(self._step(batch))
            has_run = True

        try:
            self._replay = self._device.replayed(step)
        except Exception as error:  # noqa: BLE001 - a fault of the step itself recurs without it
            self._device.abandon_recording()
            fault = f"recording failed: {one_line(error, 200)}"
        if not has_run:
            step()
        return fault


def _shapes_of(batch: Batch) -> list[Any]:
    return [(name, key, x.shape) for name, group in batch.items() for key, x in group.items()]


class _Trace(TorchDispatchMode):
    """Lists torch's operations with their Python numbers, which a graph would keep for good."""

    def __init__(self, device: str) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._device = device
        self.operations: list[Any] = []
        self.fault: str | None = None

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        given = tree_leaves((args, kwargs))
        self.operations.append((func, [repr(x) for x in given if isinstance(x, int | float)]))
        tensors = [x for x in (*given, *tree_leaves(result)) if isinstance(x, Tensor)]
        # Indexing makes a shape from its data only with a mask.
        is_shaped = torch.Tag.dynamic_output_shape in func.tags and (
            func is not torch.ops.aten.index.Tensor or any(x.dtype == torch.bool for x in tensors)
        )
        is_shaped = is_shaped and (kwargs or {}).get("output_size") is None
        if is_shaped or torch.Tag.data_dependent_output in func.tags:
            self.fault = f"the network reads its tensors' values on the host ({func})"
        elif any(x.device.type != self._device and x.numel() > 1 for x in tensors):
            self.fault = f"the network uses a tensor on the CPU ({func})"
        return result
