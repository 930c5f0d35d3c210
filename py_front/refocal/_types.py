"""The types of elements, between NumPy and the C interface."""

from typing import Any, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]

# In the order of refocal_type.
_SCALARS = [np.dtype(code) for code in ("?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8")]
# How h5py and MATLAB name the parts of a complex number.
_PART_NAMES = (("r", "i"), ("real", "imag"))


def _pair(scalar: DType, names: tuple[str, str]) -> DType:
    return np.dtype([(name, scalar) for name in names])


def to_dtype(scalar: int, is_complex: int) -> DType:
    """NumPy lacks most complex types, so those are pairs, as h5py reads them."""
    part = _SCALARS[scalar]
    if not is_complex:
        return part
    return np.promote_types(part, "c8") if part.name in ("float32", "float64") else _pair(part, _PART_NAMES[0])


_CODES = {
    to_dtype(scalar, is_complex): (scalar, is_complex) for scalar in range(len(_SCALARS)) for is_complex in (0, 1)
}
_CODES |= {_pair(part, names): (scalar, 1) for scalar, part in enumerate(_SCALARS) for names in _PART_NAMES}


def from_dtype(dtype: DType, role: str) -> tuple[int, int]:
    """The scalar's number, and whether it is complex."""
    code = _CODES.get(dtype)
    if code is None:
        raise TypeError(f"{role} must hold booleans, integers or floats of up to 64 bits, real or complex, not {dtype}")
    return code


def from_name(name: str) -> DType:
    """As a report names it."""
    kind, _, part = name.rpartition(" ")
    return _pair(np.dtype(part), _PART_NAMES[0]) if kind == "complex" else np.dtype(name)
