# FORWARD
from zerodojo.learner.nets.network import Arrays as Arrays
from zerodojo.learner.nets.network import Network as Net
from zerodojo.learner.nets.network import Outputs as Outputs
from zerodojo.learner.nets.network import Tensors as Tensors
from zerodojo.learner.nets.network import to_tensors as to_tensors


def _old_name(self, name):  # type: ignore
    """Until the learner uses the new names. Delete it with this file."""
    from zerodojo.base import migrations  # noqa: PLC0415
    from zerodojo.learner.nets.network import predict  # noqa: PLC0415

    try:
        return Net.__mro__[1].__getattr__(self, name)
    except AttributeError:
        tables = getattr(type(self), "tables", lambda _: {})
        old = {
            "observe": lambda states: self._Network__observe(states),
            "encode": self.encode_observations,
            "export": self.export_weights,
            "adopt": self.adopt_weights,
            "predict": lambda seen: predict(self, seen),
            "export_optimizer": lambda state: state,
            "adopt_optimizer": lambda state: migrations.optimizer(
                state, self.export_weights(), {k: (len(x),) for k, x in tables(self).items()}
            ),
        }
        if name not in old:
            raise
        return old[name]


Net.__getattr__ = _old_name  # type: ignore
