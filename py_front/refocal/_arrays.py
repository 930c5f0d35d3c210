"""Shows the arrays of NumPy, h5py, CuPy and PyTorch to the library. It imports none but NumPy."""

import contextlib
import ctypes
import functools
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ._decoder import Decoder, stored_types
from ._errors import InputError, RunError
from ._library import CALLBACK, DEVICE, HEAP, HOST, MOST_AXES, PINNED, CArray, Transfer
from ._pinned import PinnedMemory
from ._storage import check_storage
from ._types import DType, from_dtype, to_dtype

# Of NumPy, CuPy or PyTorch, a dataset of h5py, or what numpy.asarray takes.
Array: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
Box: TypeAlias = tuple[slice, ...]


def _is(value: object, module: str, name: str) -> bool:
    """A module that nobody has imported has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


@functools.lru_cache(maxsize=256)
def _layout(dtype: DType, shape: Shape, role: str, memory: int) -> bytes:
    """A CArray without an address. Arrays that are alike come again and again, and a copy is made sooner."""
    if len(shape) > MOST_AXES:
        raise InputError(f"{role} has more than {MOST_AXES} axes")
    return bytes(CArray(*from_dtype(dtype, role), len(shape), shape, memory))


class View:
    """One array, which it keeps alive."""

    gpu: int | None = None

    def __init__(
        self, array: Array, dtype: DType, role: str, memory: int, address: int | None, element: Shape = ()
    ) -> None:
        """`element` has the axes of an HDF5 array type, which follow those of the dataset."""
        self.array = array
        self.dtype = dtype
        self.shape: Shape = (*array.shape, *element)
        self.c = CArray.from_buffer_copy(_layout(dtype, self.shape, role, memory))
        self.c.data = address
        # What its transfers raised.
        self.failures: list[BaseException] = []

    def allocate(self, shape: Shape, dtype: DType) -> Array:
        """A new array in the same place."""
        return np.empty(shape, dtype)

    def copy(self) -> Array:
        """Its values as they are now."""
        return self.array.copy()

    def finish(self) -> None:
        """Called on the output of a run that succeeded."""

    def cuda_stream(self) -> int | None:
        """The CUDA stream on which this thread works on the array."""
        return None

    def gpu_context(self) -> contextlib.AbstractContextManager[object]:
        """Lets another thread work on the GPU and the CUDA stream that this one does now."""
        return contextlib.nullcontext()


def owners(array: Array) -> Iterator[Any]:
    """A NumPy array, what it takes its memory from, and so on."""
    yield array
    while isinstance(array, np.ndarray | memoryview):
        array = array.obj if isinstance(array, memoryview) else array.base
        yield array


def _is_pinned(array: Array) -> bool:
    *_, owner = owners(array)
    if isinstance(owner, PinnedMemory):
        return True
    return _is(owner, "cupy.cuda", "PinnedMemoryPointer") or (_is(owner, "torch", "Tensor") and owner.is_pinned())


def is_in_file(array: Array) -> bool:
    """Whether it is a dataset, or a part of a np.memmap."""
    return _is(array, "h5py", "Dataset") or any(
        isinstance(owner, np.memmap) and owner.filename is not None for owner in owners(array)
    )


class Dense(View):
    """NumPy's memory, which the engine reads or writes where it lies."""

    def __init__(self, array: Array, role: str) -> None:
        owner = array.base if type(array.base) is np.ndarray else array
        memory = HEAP if owner.flags.owndata else PINNED if _is_pinned(array) else HOST
        super().__init__(array, array.dtype, role, memory, array.ctypes.data)


class Streamed(View):
    """An array that `move` copies a chunk at a time, between a box of it and the engine's memory."""

    def __init__(
        self, array: Array, dtype: DType, role: str, move: Callable[[Box, Array], object], element: Shape = ()
    ) -> None:
        super().__init__(array, dtype, role, CALLBACK, None, element)
        rank, failures = len(self.shape), self.failures

        def transfer(_user: None, first: Any, count: Any, address: int) -> int:
            try:
                shape = count[:rank]
                box = tuple(slice(begin, begin + size) for begin, size in zip(first[:rank], shape, strict=True))
                memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
                move(box, np.ndarray(shape, dtype, memoryview(memory)))
            except BaseException as failure:
                # Its frames refer to the engine's memory, which a debugger must not read later.
                failures.append(failure.with_traceback(None))
                return 1
            return 0

        self.c.transfer = Transfer(transfer)

    def copy(self) -> Array:
        values = np.empty(self.shape, self.dtype)
        first = (ctypes.c_int64 * MOST_AXES)()
        if values.size > 0 and self.c.transfer(self.c.data, first, self.c.shape, values.ctypes.data) != 0:
            raise self.failures.pop() if self.failures else RunError("out of host memory")
        return values


class Strided(Streamed):
    """NumPy's memory where it is strided, unaligned or in the other byte order."""

    def __init__(self, array: Array, role: str, written: bool) -> None:
        def read(box: Box, part: Array) -> None:
            part[...] = array[box]

        super().__init__(array, array.dtype.newbyteorder("="), role, array.__setitem__ if written else read)

    def copy(self) -> Array:
        """An axis that repeats one value, as broadcasting makes it, still takes no memory."""
        once = self.array[(..., *(slice(None if stride else 1) for stride in self.array.strides))]
        values = np.array(once, self.dtype, order="C")
        return values if values.shape == self.shape else np.broadcast_to(values, self.shape)


def _has_64_bit_integers(array: Array) -> bool:
    return bool(array.dtype.kind in "iu" and array.dtype.itemsize == 8)


def _largest_magnitude(integers: Array, where: Array) -> int:
    return max(-int(integers.min(where=where, initial=0)), int(integers.max(where=where, initial=0)))


class Masked(Streamed):
    """What is masked becomes NaN, in the type that a file's missing values would give."""

    def __init__(self, array: Array, role: str) -> None:
        from_dtype(array.dtype.newbyteorder("="), role)
        if array.dtype.names:
            raise TypeError(f"{role} has a mask on records, which Refocal would not heed; fill it")
        data, mask = np.ma.getdata(array), np.ma.getmask(array)
        if _has_64_bit_integers(array) and _largest_magnitude(data, ~mask) >= 2**53:
            raise InputError(f"{role} has a mask, whose NaNs need float64, which would round its integers; fill it")

        def read(box: Box, part: Array) -> None:
            part[...] = data[box]
            if isinstance(mask, np.ndarray):
                np.copyto(part, np.nan, where=mask[box])

        super().__init__(data, np.promote_types(array.dtype, "f4"), role, read)


class Dataset(Streamed):
    """An h5py dataset, with the values that the command would read from its file."""

    def __init__(self, dataset: Array, role: str, written: bool) -> None:
        if dataset.shape is None:
            raise InputError(f"{role} is a dataset with no shape")
        # NumPy turns an array type into axes. A result is not written to one.
        element = np.empty((), dataset.dtype)
        dtype, as_named = stored_types(dataset.dtype if written else element.dtype)

        def read(box: Box, part: Array) -> None:
            part.reshape(-1).view("u1")[:] = 0  # Where nothing was written, HDF5 may leave what it finds.
            dataset.read_direct(part.view(as_named), box)

        def read_from_elements(box: Box, part: Array) -> None:
            values = dataset[box[: dataset.ndim]][(..., *box[dataset.ndim :])]
            part.view(as_named)[...] = values[list(as_named.names)] if as_named.names else values

        def write(box: Box, part: Array) -> None:
            dataset.write_direct(part.view(as_named), dest_sel=box)

        super().__init__(
            dataset, dtype, role, write if written else read_from_elements if element.ndim else read, element.shape
        )
        stored = Streamed(dataset, dtype, role, read) if written else self
        try:
            check_storage(dataset, written)
            self._decoder = Decoder(dataset, stored.c, stored.failures)
        except InputError as error:
            raise InputError(f"cannot use {dataset.name} as {role}: {error}") from None
        if not written:
            self.c = self._decoder.values
            self.shape = tuple(self.c.shape[: self.c.rank])
            self.dtype = to_dtype(self.c.type, self.c.is_complex)
        elif self._decoder.is_scaled:
            raise InputError(f"{role} has attributes that scale it, so it would not read back as the result")


class OnGpu(View):
    """The library takes dense arrays only. `dense` stands in for one that is not."""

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

    def cuda_stream(self) -> int | None:
        return int(sys.modules["cupy"].cuda.get_current_stream(self.gpu).ptr)

    def gpu_context(self) -> contextlib.AbstractContextManager[object]:
        return _both(self.array.device, sys.modules["cupy"].cuda.get_current_stream(self.gpu))


@contextlib.contextmanager
def _both(device: Any, stream: Any) -> Iterator[None]:
    with device, stream:
        yield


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

    def cuda_stream(self) -> int | None:
        return int(sys.modules["torch"].cuda.current_stream(self.gpu).cuda_stream)

    def gpu_context(self) -> contextlib.AbstractContextManager[object]:
        cuda = sys.modules["torch"].cuda
        return _both(cuda.device(self.gpu), cuda.stream(cuda.current_stream(self.gpu)))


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


def as_numpy(values: Array) -> Array:
    """Keeps what numpy.asarray would lose: the mask of a netCDF4 variable, and the meaning of a list's rows."""
    if isinstance(values, list | tuple) and _holds_masks_or_datasets(values):
        return np.stack([view_of(row, "a row").copy() for row in values])
    return np.asanyarray(values)


def _holds_masks_or_datasets(rows: Any) -> bool:
    """A list that starts with a number has no arrays, so it is not searched."""
    return not (rows and isinstance(rows[0], int | float)) and any(
        _is(row, "numpy.ma", "MaskedArray")
        or _is(row, "h5py", "Dataset")
        or (isinstance(row, list | tuple) and _holds_masks_or_datasets(row))
        for row in rows
    )


def view_of(array: Array, role: str, written: bool = False) -> View:
    """`role` is what messages call it, and `written` is for a run's output."""
    if type(array) is not np.ndarray:
        if _is(array, "cupy", "ndarray"):
            return CupyArray(array, role)
        if _is(array, "torch", "Tensor"):
            return _view_tensor(array, role, written)
        if _is(array, "h5py", "Dataset"):
            return Dataset(array, role, written)
        if written and not isinstance(array, np.ndarray):
            raise TypeError(f"{role} must be an array, a tensor or a dataset, not {type(array).__name__}")
        array = as_numpy(array)
        if _is(array, "numpy.ma", "MaskedArray"):
            if written:
                raise TypeError(f"{role} has a mask, which would hide parts of the result; pass its data")
            if not _has_64_bit_integers(array) or np.ma.is_masked(array):
                return Masked(array, role)
        array = np.asarray(array)
    flags = array.flags
    if written and not flags.writeable:
        raise InputError(f"{role} is read-only")
    if flags.c_contiguous and flags.aligned and array.dtype.isnative:
        return Dense(array, role)
    return Strided(array, role, written)


def plain_array(array: Array, role: str) -> CArray | None:
    """Describes a dense NumPy array sooner than `view_of` does, but does not keep it alive. Others give None."""
    if type(array) is not np.ndarray or not (array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative):
        return None
    described = CArray.from_buffer_copy(_layout(array.dtype, array.shape, role, HOST))
    described.data = array.ctypes.data
    return described


def like_input(result: Array, given: Array) -> Array:
    """A tensor on the host went as NumPy's array, and comes back as a tensor."""
    if isinstance(result, np.ndarray) and _is(given, "torch", "Tensor") and not result.dtype.names:
        return sys.modules["torch"].from_numpy(result)
    return result


def refuse_locked_datasets(views: Iterable[View]) -> None:
    """The engine's threads would wait for ever for h5py's lock, which its own loops hold while their bodies run."""
    for view in views:
        if isinstance(view, Dataset) and sys.modules["h5py"]._objects.phil._is_owned():
            raise InputError(
                "a dataset cannot be streamed inside h5py's items(), values() or visititems(), which lock it; "
                "loop over names, or over list(group.items())"
            )
