#!/usr/bin/env python3
"""Remakes the pictures of the gallery and of the stages, and copies the pipelines of data/ into the gallery's pages.

It needs NumPy, Matplotlib and a built command. With names of scenes or stages, it remakes only those.
"""

import argparse
import io
import re
import tempfile
from pathlib import Path

from PIL import Image
from stage_pictures import Workshop, draw, examples

ROOT = Path(__file__).resolve().parents[1]
MAX_BYTES = 100_000


def save_small(picture: Image.Image, path: Path) -> None:
    """Noise does not compress, so a picture gets as many colours as its size allows, or else is halved."""
    for colours in (128, 64, 48, 32, 24, 16):
        packed = io.BytesIO()
        picture.convert("RGB").quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=2).save(
            packed, "PNG", optimize=True
        )
        if packed.tell() <= MAX_BYTES:
            path.write_bytes(packed.getvalue())
            return
    save_small(picture.reduce(2), path)


def remake_entry(page: Path, workshop: Workshop) -> None:
    scene = page.stem
    pipeline = (ROOT / f"data/{scene}.toml").read_text("utf-8")
    text = re.sub("(?<=```toml\n).*?(?=```)", lambda _: pipeline, page.read_text("utf-8"), count=1, flags=re.DOTALL)
    page.write_text(text, "utf-8", newline="\n")
    (picture,) = workshop.scene(scene).glob("*.png")
    save_small(Image.open(picture), page.parent / f"images/{scene}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--refocal", type=Path, default=ROOT / "build/bin/refocal")
    arguments = parser.parse_args()
    pages = {page.stem: page for page in sorted(ROOT.glob("docs/gallery/*.md")) if page.stem != "index"}
    with tempfile.TemporaryDirectory() as folder:
        workshop = Workshop(arguments.refocal.resolve(), Path(folder))
        stages = examples(workshop)
        if unknown := set(arguments.names) - set(pages) - set(stages):
            parser.error(f"there is no scene or stage named {', '.join(sorted(unknown))}")
        for name in arguments.names or pages | stages:
            if name in pages:
                remake_entry(pages[name], workshop)
            if name in stages:
                save_small(Image.open(draw(stages[name]())), ROOT / f"docs/stages/images/{name}.png")


if __name__ == "__main__":
    main()
