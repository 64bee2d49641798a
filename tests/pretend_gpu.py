"""A stand-in for a GPU: the CPU computes, behind tensors that claim to be on another device.

It raises where CUDA or MPS would, and counts the places that would make the host wait.
"""

import traceback
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

import parsers

#: The only other device that a CPU build of PyTorch knows.
DEVICE = "meta"
_SOURCE = Path(parsers.__file__).parent
_READS = {"_local_scalar_dense", "nonzero", "masked_select", "_unique2", "bincount"}
_INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}


class OnDevice(Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        return cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=DEVICE, **layout
        )

    def __init__(self, values):
        self.on_host = values

    def __deepcopy__(self, memo):
        twin = self.detach().clone()
        return nn.Parameter(twin, self.requires_grad) if isinstance(self, nn.Parameter) else twin

    def tolist(self):
        return self.cpu().tolist()

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        raise AssertionError(f"{operator} was called outside `pretend_gpu`")


class PretendGPU(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        #: By the function of `parsers` that caused them.
        self.waits = Counter()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), operator.overloadpacket.__name__
        tensors = [tensor for tensor in tree_leaves((args, kwargs)) if isinstance(tensor, Tensor)]
        there = {id(tensor.on_host): tensor for tensor in tensors if isinstance(tensor, OnDevice)}
        here = [tensor for tensor in tensors if not isinstance(tensor, OnDevice) and tensor.dim()]
        target = kwargs.get("device") and kwargs["device"].type
        if not there and target != DEVICE:
            return operator(*args, **kwargs)

        if name in _INDEXING:
            assert isinstance(args[0], OnDevice), "a GPU's tensor indexes one of the host"
            waits = bool(here) or any(key.dtype == torch.bool for key in filter(_is, args[1]))
        elif name == "_to_copy":
            waits = target == "cpu" if there else not kwargs.get("non_blocking")
        elif name == "copy_":
            waits = bool(here)
        else:
            is_mixed = there and here and name != "_pack_padded_sequence"
            assert not is_mixed, f"{name} got tensors of two devices"
            waits = name in _READS
        if waits:
            self.waits[_caller()] += 1

        if target:
            kwargs["device"] = torch.device("cpu")
        args, kwargs = tree_map_only(OnDevice, lambda tensor: tensor.on_host, (args, kwargs))
        result = operator(*args, **kwargs)
        if target == "cpu" or (name == "copy_" and id(result) not in there):
            return result
        if name == "_pack_padded_sequence":  # its batch sizes stay on the host
            return OnDevice(result[0]), result[1]
        changed = there if operator._schema.is_mutable else {}
        return tree_map_only(
            Tensor,
            lambda tensor: changed[id(tensor)] if id(tensor) in changed else OnDevice(tensor),
            result,
        )


@contextmanager
def pretend_gpu():
    """Inside, DEVICE is a GPU."""
    attention = partial(_attention_as_on_mps, functional.scaled_dot_product_attention)
    adam = torch.optim.AdamW
    with (
        patch.object(functional, "scaled_dot_product_attention", attention),
        patch("parsers.common.neural.unpadded.scaled_dot_product_attention", attention),
        patch.object(torch.optim, "AdamW", lambda groups, **_: adam(groups, foreach=False)),
        patch.object(nn.GRU, "forward", _without_transposing_in_place(nn.GRU.forward)),
        PretendGPU() as gpu,
    ):
        yield gpu


def _attention_as_on_mps(attend, *tensors, dropout_p=0.0, **options):
    learns = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors[:3])
    assert learns or not dropout_p, "MPS has no attention dropout without gradients"
    return attend(*tensors, dropout_p=dropout_p, **options)


def _without_transposing_in_place(forward):
    """An `OnDevice` cannot change its shape, as a GRU with `batch_first` would have it do."""

    def run(gru, inputs):
        if not gru.batch_first:
            return forward(gru, inputs)
        with patch.object(gru, "batch_first", False):
            states, last = forward(gru, inputs.transpose(0, 1))
        return states.transpose(0, 1), last

    return run


def _is(value):
    return value is not None


def _caller():
    frames = (frame for frame, _ in traceback.walk_stack(None))
    source_frames = (
        frame for frame in frames if Path(frame.f_code.co_filename).is_relative_to(_SOURCE)
    )
    return next((frame.f_code.co_qualname for frame in source_frames), "")
