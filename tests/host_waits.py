"""Counts, on a CPU, the PyTorch calls of a training and those that would make a GPU's host wait."""

import sys
from collections import Counter

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

#: The training loop treats every other name than "cpu" as a GPU's.
DEVICE = "cpu:0"
_READS = {"item", "tolist", "numpy", "cpu", "__bool__", "__int__", "__float__", "__index__"}
_SIZED_BY_DATA = {"nonzero", "masked_select", "unique", "bincount"}


def batch_as_on_a_gpu(change=setattr):
    """Give each CPU_ limit of the loaded parsers the value of its GPU_ twin."""
    for name, module in list(sys.modules.items()):
        for key, value in list(vars(module).items()) if name.startswith("parsers.") else ():
            if key.startswith("GPU_") and hasattr(module, f"C{key[1:]}"):
                change(module, f"C{key[1:]}", value)


def _is_there(value):
    return isinstance(value, nn.Parameter) or getattr(value, "is_on_device", False)


class HostWaits(TorchFunctionMode):
    """A tensor counts as the GPU's if it is a weight, was sent or made there, or comes from one."""

    def __init__(self):
        super().__init__()
        self.calls, self.waits = 0, Counter()

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, func.__name__
        result, inputs = func(*args, **kwargs), tree_leaves((args, kwargs))
        outputs = [one for one in tree_leaves(result) if isinstance(one, Tensor)]
        is_there = any(map(_is_there, inputs))
        names_device = any(isinstance(one, torch.device) or one is DEVICE for one in inputs)
        self.calls += bool(outputs) and name != "__get__" and (is_there or names_device)
        if name == "to" and names_device and not _is_there(args[0]):
            waits, result = not kwargs.get("non_blocking"), result.clone()
            outputs = [result]
        elif name == "cpu":
            waits, result = is_there, result.clone()
        elif name == "_pack_padded_sequence":  # its batch sizes stay on the host
            waits, outputs = False, outputs[:1]
        elif name in ("tensor", "as_tensor", "new_tensor"):
            waits = names_device or is_there
        elif name in ("__getitem__", "__setitem__"):
            keys = args[1] if isinstance(args[1], tuple) else (args[1],)
            waits = _is_there(args[0]) and any(map(_index_waits, keys))
        else:
            waits = is_there and name in _READS | _SIZED_BY_DATA
        if waits:
            self.waits[name] += 1
        for output in outputs if (is_there or names_device) and name not in _READS else ():
            output.is_on_device = True
        return result


def _index_waits(key):
    """An index from the host is copied and waited for, and a mask is counted first."""
    if isinstance(key, Tensor):
        return key.dtype == torch.bool or not _is_there(key)
    return isinstance(key, list)


def count_steps(fit, steps):
    """Calls and waits per step, over `steps` after the first. `fit` takes the progress function."""

    class Enough(Exception):
        pass

    mode, seen = HostWaits(), []

    def progress(stage, done, total):
        if stage == "training":
            seen.append((mode.calls, mode.waits.copy()))
            if len(seen) > steps:
                raise Enough

    try:
        with mode:
            fit(progress)
    except Enough:
        (calls, waits), (later_calls, later_waits) = seen[0], seen[-1]
        return (later_calls - calls) / steps, {
            k: n / steps for k, n in (later_waits - waits).items()
        }
    raise AssertionError(f"the training has only {len(seen)} steps")
