"""Packs installed trees of Refocal, one for each system, into a MATLAB toolbox.

A .mltbx is a zip file by the Open Packaging Conventions. MathWorks does not document its parts, so these follow what
MATLAB itself writes, without the optional signature and release information.
"""

import argparse
import os
import time
import uuid
import zipfile
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, tostring

# MATLAB replaces an installed toolbox that has the same identifier, so this must never change.
IDENTIFIER = "cf10c742-8880-459b-9981-40b26d0a2cd0"
SUMMARY = "Convolves and focuses signals and images that are larger than a GPU's memory"
FIRST_RELEASE = "R2018a"
GATEWAYS = {"linux": "+refocal/+internal/gateway.mexa64", "win": "+refocal/+internal/gateway.mexw64"}
FOR_OCTAVE = ("src/", "include/", "lib/", "+refocal/+internal/gateway.mex")

OPC = "http://schemas.openxmlformats.org/package/2006"
ADDON = "http://schemas.mathworks.com/matlab/addon/2014"
PACKAGE = "http://schemas.mathworks.com/package"
# Each part in metadata/, with its content type and the type of its relationship.
PARTS = {
    "addonProperties": ("mathworks.matlab.addon.properties", f"{ADDON}/relationships/addonProperties"),
    "configuration": ("mathworks.matlab.addon.configuration", f"{ADDON}/relationships/configuration"),
    "coreProperties": ("openxmlformats-package.core-properties", f"{OPC}/relationships/metadata/core-properties"),
    "filesystemManifest": ("mathworks.package.filesystemManifest", f"{PACKAGE}/2013/relationships/filesystemManifest"),
    "mwcoreProperties": ("mathworks.package.coreProperties", f"{PACKAGE}/2012/relationships/coreProperties"),
    "mwcorePropertiesExtension": (
        "mathworks.package.corePropertiesExtension",
        f"{PACKAGE}/2014/relationships/corePropertiesExtension",
    ),
    "systemRequirements": ("mathworks.matlab.addon.systemRequirements", f"{ADDON}/relationships/systemRequirements"),
}


def files_under(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}


def toolbox_files(tree: Path) -> dict[str, Path]:
    """The MATLAB folder, with the programs and libraries in its lib/. A toolbox can hold no links."""
    folder = files_under(tree / "share/refocal/matlab")
    files = {
        name: path for name, path in folder.items() if not name.startswith(FOR_OCTAVE) or name in GATEWAYS.values()
    }
    if not files.keys() & GATEWAYS.values():
        raise SystemExit(f"{tree} has no gateway for MATLAB in share/refocal/matlab")
    for path in [*tree.glob("bin/*"), *tree.glob("lib*/*.so.*")]:
        files[f"lib/{path.name}"] = path
    return files


def element(tag: str, *content: str | Element, **attributes: str) -> Element:
    made = Element(tag, attributes)
    for item in content:
        if isinstance(item, str):
            made.text = item
        else:
            made.append(item)
    return made


def part_name(name: str) -> str:
    return "/fsroot/" + quote(name, safe="/+@")


def core_properties(version: str, date: str) -> Element:
    namespaces = {
        "xmlns:cp": f"{OPC}/metadata/core-properties",
        "xmlns:dc": "http://purl.org/dc/elements/1.1/",
        "xmlns:dcterms": "http://purl.org/dc/terms/",
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    }
    dated = {"xsi:type": "dcterms:W3CDTF"}
    return element(
        "cp:coreProperties",
        element("dcterms:created", date, **dated),
        element("dc:creator", "Refocal"),
        element("dc:description", SUMMARY),
        element("dcterms:modified", date, **dated),
        element("dc:title", "Refocal"),
        element("cp:version", version),
        **namespaces,
    )


def manifest(files: dict[str, Path], date: str) -> Element:
    namespace = f"{PACKAGE}/2013/filesystemManifest"
    root = element(
        "fileEntries", xmlns=namespace, createdByEncoding="UTF-8", createdByPlatform="glnxa64", version="2.0"
    )
    for name in files:
        attributes = {
            "content": part_name(name),
            "date": date,
            "name": f"/{name}",
            "permissions": f"0{mode_of(name):o}",
        }
        SubElement(root, "fileEntry", attributes, type="File")
    return root


def mode_of(name: str) -> int:
    return 0o755 if name.startswith("lib/") or name in GATEWAYS.values() else 0o644


def metadata(files: dict[str, Path], version: str, date: str) -> dict[str, Element]:
    systems = {system: str(gateway in files).lower() for system, gateway in GATEWAYS.items()}
    author = element("author", element("name", "Refocal"), element("contact"), element("organization"))
    return {
        "addonProperties": element(
            "addonProperties",
            element("identifier", IDENTIFIER, type="GUID"),
            element("description", f"{SUMMARY}. Start with refocal.doctor."),
            element("authors", author),
            xmlns=f"{ADDON}/addonProperties",
        ),
        "configuration": element(
            "configuration", element("matlabPaths", element("matlabPath")), xmlns=f"{ADDON}/configuration"
        ),
        "coreProperties": core_properties(version, date),
        "filesystemManifest": manifest(files, date),
        "mwcoreProperties": element(
            "mwcoreProperties",
            element("contentType", "application/vnd.mathworks.matlab.toolbox"),
            element("contentTypeFriendlyName", "MATLAB Toolbox"),
            element("matlabRelease", FIRST_RELEASE),
            xmlns=f"{PACKAGE}/2012/coreProperties",
        ),
        "mwcorePropertiesExtension": element(
            "mwcoreProperties",
            element("uuid", str(uuid.uuid5(uuid.UUID(IDENTIFIER), version + date))),
            xmlns=f"{PACKAGE}/2014/corePropertiesExtension",
        ),
        "systemRequirements": element(
            "systemRequirements",
            element("platformCompatibility", MATLABOnline="false", mac="false", **systems),
            element("releaseCompatibility", start=FIRST_RELEASE, end="latest"),
            xmlns=f"{ADDON}/systemRequirements",
        ),
    }


def content_types(files: dict[str, Path]) -> Element:
    root = element("Types", xmlns=f"{OPC}/content-types")
    SubElement(
        root, "Default", ContentType="application/vnd.openxmlformats-package.relationships+xml", Extension="rels"
    )
    SubElement(root, "Default", ContentType="text/plain;charset=utf-8", Extension="m")
    types = {f"/metadata/{part}.xml": f"application/vnd.{kind}+xml" for part, (kind, _) in PARTS.items()}
    other = "application/vnd.mathworks.matlab.filesystemDefault"
    types |= {part_name(name): other for name in files if not name.endswith(".m")}
    root.extend(element("Override", ContentType=kind, PartName=name) for name, kind in types.items())
    return root


def relationships() -> Element:
    root = element("Relationships", xmlns=f"{OPC}/relationships")
    for number, (part, (_, kind)) in enumerate(PARTS.items(), 1):
        SubElement(root, "Relationship", Id=f"rId{number}", Target=f"metadata/{part}.xml", Type=kind)
    return root


def pack(files: dict[str, Path], version: str, output: Path) -> None:
    now = time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH", time.time())))
    parts = {"[Content_Types].xml": content_types(files), "_rels/.rels": relationships()}
    for part, root in metadata(files, version, time.strftime("%Y-%m-%dT%H:%M:%SZ", now)).items():
        parts[f"metadata/{part}.xml"] = root
    unfinished = output.with_name(output.name + ".part")
    with zipfile.ZipFile(unfinished, "w") as archive:

        def add(name: str, content: bytes, mode: int) -> None:
            entry = zipfile.ZipInfo(name, now[:6])
            entry.external_attr = (0o100000 | mode) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)

        for name, root in parts.items():
            add(name, tostring(root, encoding="UTF-8", xml_declaration=True), 0o644)
        for name, path in files.items():
            add(part_name(name).removeprefix("/"), path.read_bytes(), mode_of(name))
    unfinished.replace(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+", type=Path, help="what `cmake --install` filled, or an unpacked archive")
    parser.add_argument("--version", required=True)
    parser.add_argument("--output", required=True, type=Path)
    parser.add_argument("--licences", type=Path, help="a folder to include, with the licences of what is bundled")
    arguments = parser.parse_args()
    files: dict[str, Path] = {}
    for tree in arguments.trees:
        files |= toolbox_files(tree)
    if arguments.licences:
        if not arguments.licences.is_dir():
            parser.error(f"{arguments.licences} is no folder")
        files |= {f"licences/{name}": path for name, path in files_under(arguments.licences).items()}
    pack(dict(sorted(files.items())), arguments.version, arguments.output)


if __name__ == "__main__":
    main()
