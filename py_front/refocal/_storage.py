"""Where an h5py dataset's data lies. HDF5 gives fill values for a source that it cannot open, and no error."""

import math
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ._errors import InputError

if sys.platform != "win32":
    import resource

# Virtual datasets that refer to each other would otherwise be followed for ever.
_MAX_DEPTH = 8
_WINDOWS_DESCRIPTORS = 8192
_TRUSTED_FOLDERS = "REFOCAL_TRUSTED_FOLDERS"


class Extent(NamedTuple):
    file: Path
    offset: int
    size: int


def _path_of(file: Any) -> Path:
    """The name by which it was opened may be relative to another folder than the current one."""
    link = Path(f"/proc/self/fd/{file.id.get_vfd_handle()}") if file.driver == "sec2" else None
    return link.resolve() if link and link.exists() else Path(file.filename)


def _prefix(dataset: Any, getter: str) -> Path:
    """Older releases of h5py cannot tell."""
    return Path(os.fsdecode(getattr(dataset.id.get_access_plist(), getter, str)()))


def _name_for_block(pattern: str, block: int) -> str:
    """In a virtual source's name, %b is the number of a block, and %% a percent sign."""
    return re.sub("%(.)", lambda sign: str(block) if sign[1] == "b" else "%", pattern)


def _blocks_inside(selection: Any, shape: tuple[int, ...]) -> int:
    """Of a selection that repeats without end, how many blocks begin inside the dataset."""
    for extent, start, stride, count, _ in zip(shape, *selection.get_regular_hyperslab(), strict=True):
        if count == sys.modules["h5py"].h5s.UNLIMITED:
            return max(math.ceil((extent - int(start)) / int(stride)), 0)
    return 1


def _elements_per_source(filled: Any) -> int:
    h5s = sys.modules["h5py"].h5s
    if filled.get_select_type() != h5s.SEL_HYPERSLABS or not filled.is_regular_hyperslab():
        return int(filled.get_select_npoints())
    _, _, counts, blocks = filled.get_regular_hyperslab()
    return math.prod(int(factor) for factor in (*counts, *blocks) if factor != h5s.UNLIMITED)


def _is_large_enough(source: Any, taken: Any, filled: Any) -> bool:
    h5s = sys.modules["h5py"].h5s
    if taken.get_select_type() == h5s.SEL_ALL:
        return bool((source.size or 0) >= _elements_per_source(filled))
    if taken.get_simple_extent_ndims() != source.ndim:
        return False
    _, last = taken.get_select_bounds() or ((), ())
    return all(index == h5s.UNLIMITED or index < extent for index, extent in zip(last, source.shape, strict=False))


def _find_source(dataset: Any, name: str) -> Path | None:
    """Looks where HDF5 does."""
    given, file = Path(name), dataset.file
    relative = Path(given.name) if given.is_absolute() else given
    folders = (_prefix(dataset, "get_virtual_prefix"), Path(file.filename).parent, _path_of(file).parent, Path())
    places = [given] * given.is_absolute() + [folder / relative for folder in folders if folder != Path()] + [relative]
    return next((place for place in places if place.exists()), None)


def _check_confined(named: Path, dataset: Any, role: str, prefix: Path) -> None:
    """As io/common/confinement.cpp does. Whoever has given HDF5 a `prefix` to search has asked for that folder."""
    holder = Path(dataset.file.filename)
    trusted = [Path(folder) for folder in os.environ.get(_TRUSTED_FOLDERS, "").split(os.pathsep) if folder]
    for folder in (holder.parent, _path_of(dataset.file).parent, *trusted, *[prefix] * (prefix != Path())):
        for inner, outer in ((named.absolute(), folder.absolute()), (named.resolve(), folder.resolve())):
            if inner.is_relative_to(outer) and ".." not in inner.relative_to(outer).parts:
                return
    raise InputError(
        f"{role} {named.resolve()} lies outside the folder of {holder.name}; "
        f"if it is meant to be read, set {_TRUSTED_FOLDERS}={named.resolve().parent}"
    )


def _open_source(dataset: Any, name: str, path: str) -> Any:
    """With the holder's access, as HDF5 does. That fails for a writable holder if the source is open to be read."""
    h5py, file = sys.modules["h5py"], dataset.file
    try:
        if name != ".":
            if (found := _find_source(dataset, name)) is None:
                raise InputError(f"its virtual source {name} is missing")
            _check_confined(found, dataset, "its virtual source", _prefix(dataset, "get_virtual_prefix"))
            file = h5py.File(h5py.h5f.open(os.fsencode(found), file.id.get_intent(), file.id.get_access_plist()))
        return h5py.Dataset(h5py.h5d.open(file.id, path.encode()))
    except (OSError, KeyError) as error:
        raise InputError(f"cannot open its virtual source {name}:{path}: {error.args[-1]}") from None


def with_sources(dataset: Any, depth: int = 0) -> Iterator[Any]:
    """The dataset and all that it draws on, each open until the next. Refuses a source that is missing or short."""
    yield dataset
    if not dataset.is_virtual:
        return
    if depth == _MAX_DEPTH:
        raise InputError("its virtual sources refer to each other in a circle")
    for filled, file_pattern, path_pattern, taken in dataset.virtual_sources():
        blocks = 1
        if _name_for_block(file_pattern + path_pattern, 0) != _name_for_block(file_pattern + path_pattern, 1):
            blocks = _blocks_inside(filled, dataset.shape)
            # HDF5 ends a series at its first gap.
            following, further = (_find_source(dataset, _name_for_block(file_pattern, blocks + n)) for n in (0, 1))
            blocks += following is None and further is not None
        for block in range(blocks):
            name, path = _name_for_block(file_pattern, block), _name_for_block(path_pattern, block)
            source = _open_source(dataset, name, path)
            if not _is_large_enough(source, taken, filled):
                raise InputError(f"its virtual source {name}:{path} is smaller than what is taken from it")
            yield from with_sources(source, depth + 1)


def _external_extents(dataset: Any) -> Iterator[Extent]:
    left = dataset.id.get_storage_size() if dataset.external else 0
    for name, offset, size in dataset.external or ():
        if left > 0:
            yield Extent(_prefix(dataset, "get_efile_prefix") / name, offset, min(size, left))
        left -= size


def check_storage(dataset: Any, written: bool) -> None:
    """Refuses what HDF5 would read as zeros, or would not write."""
    files = set()
    for part in with_sources(dataset):
        if part is not dataset:
            files.add(_path_of(part.file))
        for file, offset, size in () if written else _external_extents(part):
            if not file.is_file() or file.stat().st_size < offset + size:
                raise InputError(f"its external file {file} is missing or too short")
            _check_confined(file, part, "its external file", _prefix(part, "get_efile_prefix"))
    if files and not _can_open(files):
        raise InputError(f"h5py would open its {len(files)} sources at once, more than ulimit -n allows; use run_file")


def _can_open(files: set[Path]) -> bool:
    """All at once, as HDF5 keeps every source open. The margin is for the files that a run opens."""
    if sys.platform == "win32":
        return len(files) <= _WINDOWS_DESCRIPTORS - 16
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    links = list(Path("/proc/self/fd").glob("*"))
    room = math.inf if limit == resource.RLIM_INFINITY else limit - len(links) - 16
    return len(files) <= room or len(files - {link.resolve() for link in links}) <= max(room, 0)


def identities(dataset: Any) -> set[object]:
    """Of the dataset and its sources. Two handles on one dataset share one, whatever driver each has."""
    found: set[object] = set()
    for part in with_sources(dataset):
        about, file = sys.modules["h5py"].h5g.get_objinfo(part.id), part.file
        found.add((about.fileno, about.objno))
        if file.driver != "core" and (path := _path_of(file)).is_file():
            found.add((path.stat().st_dev, path.stat().st_ino, about.objno))
    return found


def extents(dataset: Any) -> Iterator[Extent]:
    """The bytes of the dataset and its sources that lie in a file as an array, and so may be mapped."""
    for part in with_sources(dataset):
        yield from _external_extents(part)
        if part.chunks is None and not part.external and part.file.driver != "core":
            offset, size = part.id.get_offset(), part.id.get_storage_size()
            if offset is not None and size > 0:
                yield Extent(_path_of(part.file), offset, size)
