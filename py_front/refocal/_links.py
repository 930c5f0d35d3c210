"""The links that lead to an h5py dataset. NeXus describes one by what lies beside its link."""

import sys
from typing import Any, NamedTuple

import numpy as np

# HDF5 follows no more either.
_MAX_LINKS_IN_A_ROW = 16


class Link(NamedTuple):
    group: Any
    name: bytes


def _identify(start: Any, path: bytes = b".") -> object:
    """None if there is no such object."""
    try:
        about = sys.modules["h5py"].h5g.get_objinfo(start.id, path)
    except (KeyError, RuntimeError, OSError):
        return None
    return about.fileno, about.objno


def _link_at(start: Any, path: bytes) -> Link:
    h5py = sys.modules["h5py"]
    folder, slash, name = path.rstrip(b"/").rpartition(b"/")
    return Link(h5py.Group(h5py.h5g.open(start.id, folder + slash or b".")), name)


def _kind_of(link: Link) -> int:
    return int(link.group.id.links.get_info(link.name).type)


def _is_in_data(link: Link) -> bool:
    attributes = link.group.attrs
    return "NX_class" in attributes and np.ravel(attributes["NX_class"]).tolist() in (["NXdata"], [b"NXdata"])


def links_to(dataset: Any) -> list[Link]:
    """As refocal_decoder_create takes them. HDF5 does not tell of the links in other files that led to it."""
    h5py, file, wanted = sys.modules["h5py"], dataset.file, _identify(dataset)
    path = h5py.h5i.get_name(dataset.id)
    # Behind an external link, the path may be one in the file that has the link.
    links = [_link_at(file, path)] if path and _identify(file, path) == wanted else []
    while 0 < len(links) <= _MAX_LINKS_IN_A_ROW and _kind_of(links[-1]) == h5py.h5l.TYPE_SOFT:
        group, name = links[-1]
        links.append(_link_at(group, group.id.links.get_val(name)))
    has_all = links and _kind_of(links[-1]) == h5py.h5l.TYPE_HARD and h5py.h5g.get_objinfo(dataset.id).nlink == 1
    if has_all or any(map(_is_in_data, links)):
        return links
    hard: list[bytes] = []
    file.id.links.visit(lambda name, info: hard.append(name) if info.type == h5py.h5l.TYPE_HARD else None, info=True)
    return (links or [Link(file, b"")]) + [_link_at(file, name) for name in hard if _identify(file, name) == wanted]
