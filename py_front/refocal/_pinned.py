"""NumPy arrays in the library's pinned memory."""

import numpy as np
from numpy.typing import NDArray

from ._library import PinnedHandle, library
from ._types import DType


class PinnedMemory:
    """The base of such an array. The library takes the memory back once nothing refers to this."""

    def __init__(self, handle: PinnedHandle, size: int) -> None:
        self._handle = handle
        self.__array_interface__ = {
            "shape": (size,),
            "typestr": "|u1",
            "data": (library.refocal_pinned_data(handle), False),
            "version": 3,
        }

    def as_array(self, shape: tuple[int, ...], dtype: DType) -> NDArray[np.generic]:
        return np.ndarray(shape, dtype, np.asarray(self).data)
