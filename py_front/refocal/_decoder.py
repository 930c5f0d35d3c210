"""What an h5py dataset's stored numbers stand for. The library decides that, by the same code as for a file."""

import functools
import re
from ctypes import c_int
from typing import Any

import numpy as np

from ._library import HOST, CArray, CLink, DecoderHandle, Lookup, check, library
from ._links import links_to
from ._types import DType, from_dtype

_DATASET_ATTRIBUTE, _GROUP_ATTRIBUTE, _FILE_ATTRIBUTE, _SIBLING, _FILL_VALUE, _DIMENSIONS = range(6)
_MAX_METADATA_NUMBERS = 1 << 16
# The real part's name and the imaginary part's. io/formats/hdf5/complex_parts.cpp has the same list.
_PART_NAMES = (
    ("r", "i"),
    ("re", "im"),
    ("real", "im"),
    ("real", "img"),
    ("real", "imag"),
    ("real", "imaginary"),
    ("realpart", "imagpart"),
    ("realpart", "imaginarypart"),
    ("i", "q"),
    ("inphase", "quadrature"),
)


def _native(dtype: DType) -> DType:
    """Floats of over 64 bits are rounded."""
    widest = {"f": np.dtype("f8"), "c": np.dtype("c16")}.get(dtype.kind, dtype)
    return widest if dtype.itemsize > widest.itemsize else dtype.newbyteorder("=")


def stored_types(dtype: DType) -> tuple[DType, DType]:
    """The type that the library is told, and the same with the names by which HDF5 matches a complex number's parts."""
    by_word = {re.sub("[-_ ]", "", name.lower()): name for name in dtype.names or ()}
    names = next(([by_word[word] for word in pair] for pair in _PART_NAMES if set(pair) == set(by_word)), [])
    parts = {_native(dtype[name]) for name in names}
    if parts and all(part.kind == "f" for part in parts):
        parts = {np.result_type(*parts)}
    if len(parts) != 1 or len(dtype.names or ()) != len(names):
        return _native(dtype), _native(dtype)
    (part,) = parts
    return np.dtype([("r", part), ("i", part)]), np.dtype([(name, part) for name in names])


def _length_of_dimension(dataset: Any, axis: int) -> int:
    """An unlimited one is as long as the longest dataset that has it."""
    is_scale = axis == 0 and dataset.attrs.get("CLASS") in ("DIMENSION_SCALE", b"DIMENSION_SCALE")
    if dataset.maxshape[axis] is not None or not (is_scale or "DIMENSION_LIST" in dataset.attrs):
        return int(dataset.shape[axis])
    file = dataset.file
    scales = [dataset] if is_scale else [file[first] for first in dataset.attrs["DIMENSION_LIST"][axis][:1]]
    lengths = [dataset.shape[axis]]
    for scale in scales:
        lengths += [*scale.shape[:1], *(file[user].shape[at] for user, at in scale.attrs.get("REFERENCE_LIST", ()))]
    return int(max(lengths))


class _Metadata:
    """Answers the library's lookups. Their `user` is the number of a link."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self.links = links_to(dataset)
        self._answer: object = None
        self.failures: list[BaseException] = []

    @functools.cached_property
    def _file(self) -> Any:
        return self._dataset.file

    @functools.cached_property
    def _dimensions(self) -> list[int] | None:
        try:
            lengths = [_length_of_dimension(self._dataset, axis) for axis in range(self._dataset.ndim)]
        except (AttributeError, LookupError, OSError, TypeError, ValueError):
            return None  # Scales that are amiss are not netCDF's.
        return None if tuple(lengths) == self._dataset.shape else lengths

    def _find(self, group: Any, place: int, name: str) -> Any:
        """None for what is absent, and an empty tuple for what cannot be read."""
        if place == _FILL_VALUE:
            return self._dataset.fillvalue
        if place == _DIMENSIONS:
            return self._dimensions
        if place == _SIBLING:
            field = group.get(name)
            if not isinstance(field, type(self._dataset)):
                return None
            return field[()] if 0 < (field.size or 0) <= _MAX_METADATA_NUMBERS else ()
        holder = group if place == _GROUP_ATTRIBUTE else self._file if place == _FILE_ATTRIBUTE else self._dataset
        attributes = holder.attrs
        try:
            return attributes[name] if name in attributes else None  # noqa: SIM401 - get() is far slower.
        except (OSError, TypeError):
            return ()

    def look_up(self, user: int | None, place: int, name: bytes, text: Any, numbers: Any) -> int:
        try:
            found = self._find(self.links[user or 0].group, place, name.decode(errors="surrogateescape"))
            if found is None:
                return 0
            items = np.ravel(found)
            if items.dtype.kind in "biuf":
                self._answer = items = np.ascontiguousarray(items, _native(items.dtype))
                numbers[0] = CArray(*from_dtype(items.dtype, "metadata"), 1, items.shape, HOST, items.ctypes.data)
            elif all(isinstance(item, bytes | str) for item in items):
                strings = (item.encode(errors="surrogateescape") if isinstance(item, str) else item for item in items)
                self._answer = text[0] = b",".join(string.rstrip(b" ") for string in strings)
        except BaseException as failure:
            self.failures.append(failure)
            return -1
        return 1


class Decoder:
    """`values` is the array that `stored` stands for. `failures` has what the transfers of `stored` raise."""

    def __init__(self, dataset: Any, stored: CArray, failures: list[BaseException]) -> None:
        self._stored = stored
        self._handle = DecoderHandle()
        metadata = _Metadata(dataset)
        links = (CLink * len(metadata.links))(*(CLink(link.name, number) for number, link in enumerate(metadata.links)))
        status = library.refocal_decoder_create(stored, links, len(links), Lookup(metadata.look_up), self._handle)
        if raised := metadata.failures or failures:
            raise raised.pop()
        check(status)
        self.values, is_scaled = CArray(), c_int()
        check(library.refocal_decoder_values(self._handle, self.values, is_scaled))
        self.is_scaled = bool(is_scaled)
