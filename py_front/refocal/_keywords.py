"""The types of the stages' keyword arguments. Text for a number names one in a file, or a measurement."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias

from numpy.typing import NDArray

from ._options import Option

Number: TypeAlias = SupportsFloat | str
Count: TypeAlias = SupportsIndex | str
Numbers: TypeAlias = Number | Sequence[Number] | NDArray[Any]
Integers: TypeAlias = Count | Sequence[Count] | NDArray[Any]
Path: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = Mapping[str, Option]


def given(**options: Option) -> dict[str, Option]:
    """Those that are not None."""
    return {name: value for name, value in options.items() if value is not None}
