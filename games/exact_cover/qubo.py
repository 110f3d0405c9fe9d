"""A puzzle as a QUBO: a bit for each open option, and (sum - 1)^2 for each open constraint.

The energy is zero exactly at a solution. This module needs the `classical` extra.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

from zerodojo.base.errors import InputError, RunFailed, one_line, shown
from zerodojo.games.exact_cover.descent import Descent
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array

_SCHEDULE = {"beta_range": (1.2, 4.0), "beta_schedule_type": "linear"}
_SWEEPS, _FIRST_SWEEPS = 5_000, 200


class Qubo:
    """A variable's name is its move, such as `r1c2=5`."""

    def __init__(self, game: ExactCoverPuzzle, state: Array) -> None:
        self.game, self.state = game, state
        live = game.legal(state[None])[0]
        self.options = np.flatnonzero(live)
        self.names = [game.move_name(option) for option in self.options.tolist()]
        members = game.table.members[np.unique(game.table.covers[live])]
        # The padding of `members`, -1, picks the last entry.
        variables = np.append(np.where(live, live.cumsum() - 1, -1), -1)[members]
        first, second = (variables[:, slots] for slots in np.triu_indices(members.shape[1], 1))
        both = (first >= 0) & (second >= 0)
        # For bits, (sum - 1)^2 = 1 - sum + 2 * (sum over pairs).
        self.model = dimod.BinaryQuadraticModel.from_numpy_vectors(
            -game.table.widths[live].astype(float),
            (first[both], second[both], np.full(both.sum(), 2.0)),
            float(len(members)),
            dimod.BINARY,
            variable_order=self.names,
        )

    def text_lines(self) -> Iterator[str]:
        """dimod's COO text, with comments that say what each variable means."""
        yield "# vartype=BINARY"
        yield f"# zerodojo QUBO, format 1: {self.game.name} {self.game.format(self.state)}"
        yield "# A line `i j w` adds w * x[i] * x[j]. With the offset, a solution has energy 0."
        yield f"# offset {self.model.offset:g}"
        yield from (f"# x[{index}] = 1 means {name}" for index, name in enumerate(self.names))
        linear, pairs, _ = self.model.to_numpy_vectors(self.names, sort_indices=True)[:3]
        yield from (f"{index} {index} {weight:g}" for index, weight in enumerate(linear))
        yield from (f"{i} {j} {weight:g}" for i, j, weight in zip(*pairs, strict=True))

    def judge(self, samples: Array, descent: Descent) -> None:
        """Take the best of the 0/1 `samples` [N, variables], by this model's own energy."""
        energies = self.model.energies((samples.astype(np.int8), self.names))
        descent.note(float(energies.min()))
        descent.offer(self.game, self.state, self.options[samples[energies.argmin()] > 0])

    def bits(self, samples: dimod.SampleSet) -> Array:
        columns = [samples.variables.index(name) for name in self.names]
        return samples.record.sample[:, columns] > 0


class Annealer:
    """Simulated annealing, or the dimod sampler that `reference` names as `module:Class`."""

    def __init__(self, reference: str | None, options: Mapping[str, Any], seed: int) -> None:
        self._sampler = SimulatedAnnealingSampler() if reference is None else _load(reference)
        self._options, self._seed = dict(options), seed
        if unknown := sorted(options.keys() - self._sampler.parameters.keys()):
            known = ", ".join(self._sampler.parameters)
            raise InputError(f"the sampler has no option {shown(unknown[0])}; it has: {known}")

    def solve(self, game: ExactCoverPuzzle, state: Array, descent: Descent) -> None:
        qubo, rng = Qubo(game, state), np.random.default_rng(self._seed)
        sweeps_a_second = None
        while descent.start_again():
            if not qubo.names:
                qubo.judge(np.zeros((1, 0)), descent)
                continue
            options: dict[str, Any] = {}
            if "seed" in self._sampler.parameters:
                options["seed"] = int(rng.integers(2**31))
            if isinstance(self._sampler, SimulatedAnnealingSampler):
                # A start cannot be cut short, so a short first one tells how long a sweep takes.
                sweeps = sweeps_a_second * descent.remaining if sweeps_a_second else _FIRST_SWEEPS
                options |= _SCHEDULE | {"num_sweeps": int(np.clip(sweeps, 2, _SWEEPS))}
            began = descent.elapsed
            qubo.judge(qubo.bits(self._sample(qubo, options | self._options)), descent)
            sweeps_a_second = options.get("num_sweeps", 0) / (descent.elapsed - began)

    def _sample(self, qubo: Qubo, options: Mapping[str, Any]) -> dimod.SampleSet:
        try:
            samples = self._sampler.sample(qubo.model, **options)
            samples.resolve()
        except Exception as error:
            kind = InputError if isinstance(error, TypeError | ValueError) else RunFailed
            raise kind(f"the sampler failed: {one_line(error)}") from error
        return samples


def _load(reference: str) -> Any:
    module, _, name = reference.replace(":", ".").rpartition(".")
    try:
        kind = getattr(import_module(module or "dwave.samplers"), name)
        if not (isinstance(kind, type) and issubclass(kind, dimod.Sampler)):
            raise TypeError("it is not a dimod sampler")
        sampler = kind()
        # A quantum annealer's qubits have fixed neighbours, so the model must be embedded in them.
        if isinstance(sampler, dimod.Structured):
            return import_module("dwave.system").EmbeddingComposite(sampler)
    except Exception as error:  # noqa: BLE001 - another library's code may raise anything
        cause = one_line(error)
        raise InputError(f"--sampler {shown(reference)} cannot be used: {cause}") from None
    return sampler
