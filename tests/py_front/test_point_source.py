"""source_distance against spherical waves that are summed point by point."""

import numpy as np
import refocal
from support import Case

WAVELENGTH, SPACING, SOURCE, DISTANCE = 405e-9, 5e-6, 0.02, -0.016
OPTICS = {"wavelength": WAVELENGTH, "spacing": SPACING, "source_distance": SOURCE}
SIDE = 200
# The specks' samples in the result, which are 1 um apart.
SPECKS = [(70, 130), (122, 80)]


def field_of_specks():
    """The field at the camera over that without the specks, each of which blocks a square micrometre."""
    y, x = (np.indices((SIDE, SIDE)) - SIDE / 2) * SPACING
    direct = np.sqrt(y**2 + x**2 + SOURCE**2)
    field = np.ones((SIDE, SIDE), complex)
    for speck in (np.array(SPECKS) - SIDE / 2) * 1e-6:
        before = np.hypot(np.hypot(*speck), SOURCE + DISTANCE)
        after = np.sqrt((y - speck[0]) ** 2 + (x - speck[1]) ** 2 + DISTANCE**2)
        wave = np.exp(2j * np.pi * (before + after - direct) / WAVELENGTH) * direct / (before * after)
        field -= 1e-12 * wave / (1j * WAVELENGTH)
    return field


class PointSource(Case):
    def focus(self, start, distance, **options):
        return start.focus("angular-spectrum", distance=distance, **OPTICS | options)

    def test_it_equals_a_plane_wave_at_the_scaled_distances(self):
        distances = np.array([-0.016, -0.002, 0.03])
        expected = self.focus(self.start, distances * SOURCE / (SOURCE + distances), source_distance=None)
        stack = self.focus(self.start, distances)
        self.assert_close(stack.run(self.frames), expected.run(self.frames))
        self.assert_close(stack.map("coordinate(1)").run(self.frames)[0, :, 0, 0], distances)

    def test_the_coordinates_are_the_objects(self):
        places = self.focus(self.start, DISTANCE).map("complex(coordinate(-2), coordinate(-1))").run(self.frames[0])
        self.assert_close(places, 1e-6 * (np.arange(24)[:, None] + 1j * np.arange(32)))

    def test_autofocus_finds_the_true_distance_and_passes_it_on(self):
        field = field_of_specks().astype("c8")
        search = self.focus(self.start, "auto", search=[-0.0163, -0.0155], name="found")
        found = search.map("0 * real(x) + d", d="found.distance").run(field)[0, 0]
        self.assertAlmostEqual(found, DISTANCE, delta=2e-5)
        image = search.run(field)
        self.assertEqual(sorted(zip(*np.unravel_index(abs(image).argsort(None)[:2], image.shape), strict=True)), SPECKS)
        self.assert_close(self.focus(search, "found.distance", input="input").run(field) - 1, image - 1, 2e-3)

    def test_a_plane_at_the_source_is_refused(self):
        for options in {"distance": -SOURCE}, {"distance": "auto", "search": [-0.03, 0]}:
            with self.assertRaisesRegex(refocal.InputError, "to the source or behind it"):
                self.focus(self.start, **options).run(self.frames)


class PointSourceOnGpu(PointSource):
    device = "cuda"
