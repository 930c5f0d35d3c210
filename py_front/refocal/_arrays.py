"""Shows the arrays of NumPy, h5py, CuPy and PyTorch to the library. It imports none but NumPy."""

import ctypes
import math
import sys
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from ._errors import InputError
from ._library import CALLBACK, DEVICE, HOST, MOST_AXES, PINNED, CArray, Transfer
from ._types import DType, from_dtype

# Of NumPy, CuPy or PyTorch, a dataset of h5py, or what numpy.asarray takes.
Array: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]


def _is(value: object, module: str, name: str) -> bool:
    """A module that nobody has imported has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


class View:
    """One array, which it keeps alive."""

    gpu: int | None = None

    def __init__(self, array: Array, dtype: DType, role: str, memory: int, address: int | None) -> None:
        self.array = array
        self.dtype = dtype
        self.shape: Shape = tuple(array.shape)
        if len(self.shape) > MOST_AXES:
            raise InputError(f"{role} has more than {MOST_AXES} axes")
        self.c = CArray(*from_dtype(dtype, role), len(self.shape), self.shape, memory, address)
        # What its transfers raised.
        self.failures: list[BaseException] = []

    def allocate(self, shape: Shape, dtype: DType) -> Array:
        """A new array in the same place."""
        return np.empty(shape, dtype)

    def copy(self) -> Array:
        return self.array.copy()

    def finish(self) -> None:
        """Called on the output of a run that succeeded."""


def _is_pinned(array: Array) -> bool:
    owner = array.base
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    return _is(owner, "cupy.cuda", "PinnedMemoryPointer") or (_is(owner, "torch", "Tensor") and owner.is_pinned())


class Dense(View):
    """NumPy's memory, which the engine reads or writes where it lies."""

    def __init__(self, array: Array, role: str) -> None:
        super().__init__(array, array.dtype, role, PINNED if _is_pinned(array) else HOST, array.ctypes.data)


class Streamed(View):
    """A dataset, or memory that is strided, unaligned or in the other byte order. It is copied a chunk at a time."""

    def __init__(self, array: Array, role: str, written: bool) -> None:
        if array.shape is None:
            raise InputError(f"{role} is a dataset with no shape")
        dtype = array.dtype.newbyteorder("=")
        super().__init__(array, dtype, role, CALLBACK, None)
        rank, failures = len(self.shape), self.failures

        def transfer(_user: None, first: Any, count: Any, address: int) -> int:
            try:
                shape = count[:rank]
                box = tuple(slice(begin, begin + size) for begin, size in zip(first[:rank], shape, strict=True))
                memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
                (_write if written else _read)(array, box, np.ndarray(shape, dtype, memory))
            except BaseException as failure:
                # Its frames refer to the engine's memory, which a debugger must not read later.
                failures.append(failure.with_traceback(None))
                return 1
            return 0

        self.c.transfer = Transfer(transfer)

    def copy(self) -> Array:
        return np.array(self.array[()], self.dtype, order="C")


def _read(array: Array, box: tuple[slice, ...], part: Array) -> None:
    if isinstance(array, np.ndarray):
        part[...] = array[box]
    else:
        array.read_direct(part, box)


def _write(array: Array, box: tuple[slice, ...], part: Array) -> None:
    if isinstance(array, np.ndarray):
        array[box] = part
    else:
        array.write_direct(part, dest_sel=box)


class OnGpu(View):
    """The library waits for every stream before a run, and for its own after it, so no stream needs naming.

    It takes dense arrays only. `dense` stands in for one that is not.
    """

    def __init__(self, array: Array, dense: Array, dtype: DType, role: str, address: int) -> None:
        super().__init__(array, dtype, role, DEVICE, address)
        self.dense = dense

    @staticmethod
    def refuse_pairs(dtype: DType) -> None:
        if dtype.names:
            raise InputError(f"the result is complex {dtype[0]}, which only NumPy and h5py can hold")


class CupyArray(OnGpu):
    def __init__(self, array: Array, role: str) -> None:
        dense = array if array.flags.c_contiguous else _copy_on_its_gpu(array)
        super().__init__(array, dense, array.dtype, role, dense.data.ptr)
        self.gpu = array.device.id

    def allocate(self, shape: Shape, dtype: DType) -> Array:
        self.refuse_pairs(dtype)
        with self.array.device:
            return sys.modules["cupy"].empty(shape, dtype)

    def copy(self) -> Array:
        return _copy_on_its_gpu(self.array)

    def finish(self) -> None:
        if self.dense is not self.array:
            with self.array.device:
                self.array[...] = self.dense


def _copy_on_its_gpu(array: Array) -> Array:
    with array.device:
        return array.copy(order="C")


def _dtype_name(tensor: Array) -> str:
    return str(tensor.dtype).removeprefix("torch.")


class GpuTensor(OnGpu):
    def __init__(self, tensor: Array, role: str) -> None:
        dense = tensor.resolve_conj().resolve_neg().contiguous()
        super().__init__(tensor, dense, np.dtype(_dtype_name(tensor)), role, dense.data_ptr())
        self.gpu = tensor.get_device()

    def allocate(self, shape: Shape, dtype: DType) -> Array:
        self.refuse_pairs(dtype)
        return self.array.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype.name))

    def copy(self) -> Array:
        return self.dense.detach().clone()

    def finish(self) -> None:
        if self.dense.data_ptr() != self.array.data_ptr():
            self.array.copy_(self.dense)


_TENSOR_TYPES = {"bool", "float16", "float32", "float64", "complex64", "complex128"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def _view_tensor(tensor: Array, role: str, written: bool) -> View:
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        raise InputError(f"{role} requires a gradient, which Refocal does not compute; detach it")
    if _dtype_name(tensor) not in _TENSOR_TYPES or tensor.layout != torch.strided:
        raise TypeError(f"{role} must be a strided tensor of a type that NumPy has, not {tensor.layout} {tensor.dtype}")
    if tensor.is_cuda:
        return GpuTensor(tensor, role)
    if tensor.device.type != "cpu":
        raise TypeError(f"{role} must be on the CPU or a CUDA GPU, not on {tensor.device}")
    if written and (tensor.is_conj() or tensor.is_neg()):
        raise InputError(f"{role} is a conjugate or negative view")
    return view_of(tensor.numpy(force=True), role, written)


def view_of(array: Array, role: str, written: bool = False) -> View:
    """`role` is what messages call it, and `written` is for a run's output."""
    if type(array) is not np.ndarray:
        if _is(array, "cupy", "ndarray"):
            return CupyArray(array, role)
        if _is(array, "torch", "Tensor"):
            return _view_tensor(array, role, written)
        if _is(array, "h5py", "Dataset"):
            return Streamed(array, role, written)
        if _is(array, "numpy.ma", "MaskedArray"):
            raise TypeError(f"{role} has a mask, which Refocal would not heed; fill it")
        if written and not isinstance(array, np.ndarray):
            raise TypeError(f"{role} must be an array, a tensor or a dataset, not {type(array).__name__}")
        array = np.asarray(array)
    flags = array.flags
    if written and not flags.writeable:
        raise InputError(f"{role} is read-only")
    if flags.c_contiguous and flags.aligned and array.dtype.isnative:
        return Dense(array, role)
    return Streamed(array, role, written)


def like_input(result: Array, given: Array) -> Array:
    """A tensor on the host went as NumPy's array, and comes back as a tensor."""
    if isinstance(result, np.ndarray) and _is(given, "torch", "Tensor") and not result.dtype.names:
        return sys.modules["torch"].from_numpy(result)
    return result


def refuse_locked_datasets(views: Iterable[View]) -> None:
    """The engine's threads would wait for ever for h5py's lock, which its own loops hold while their bodies run."""
    if any(_is(view.array, "h5py", "Dataset") for view in views) and sys.modules["h5py"]._objects.phil._is_owned():
        raise InputError(
            "a dataset cannot be streamed inside h5py's items(), values() or visititems(), which lock it; "
            "loop over names, or over list(group.items())"
        )


def refuse_overlap(output: View, inputs: list[View]) -> None:
    """The library does this for what it reaches by itself. A GPU's strided array has been copied, and is safe."""
    for other in inputs:
        if not (isinstance(output, Streamed) or isinstance(other, Streamed)):
            continue
        pair = (output.array, other.array)
        is_same_dataset = all(_is(array, "h5py", "Dataset") for array in pair) and pair[0] == pair[1]
        if is_same_dataset or (all(isinstance(array, np.ndarray) for array in pair) and np.shares_memory(*pair)):
            raise InputError("the output overlaps an input")
