"""Stages on TIFF files whose pixels have several samples."""

from pathlib import Path

import numpy as np
import tifffile
from bench import Bench

FOCUS = 'type = "focus"\nmethod = "angular-spectrum"\nwavelength = 633e-9\nspacing = 3.45e-6\ndistance = 0.001'
ECHOES = 'type = "focus"\nsample_rate = 1e7\nspeed = 1500\n'
ON_FRAMES = (
    'type = "convolve"\nkernel = { gaussian = 1 }',
    'type = "convolve"\nkernel = [[1], [2], [1]]',
    'type = "convolve"\nkernel = [1, 2, 1]\naxes = "auto"',
    'type = "fft"',
    'type = "fft"\naxes = [-2, -1]',
    'type = "demean"',
    'type = "bandpass"\nanalytic = true',
    'type = "demodulate"\nradius = 0.1',
    'type = "rescale"',
    'type = "transpose"',
    FOCUS,
    ECHOES + 'method = "stolt"\nspacing = 1e-4',
    ECHOES + 'method = "backproject"\nrx = [0, 0, 0]\nx = [0, 1e-4]\nz = [1e-4, 2e-4]',
)
CURE = 'type = "transpose"\norder = [-3, -2]'


def pipeline(*stages):
    Path("stages.toml").write_text("".join(f"[[stage]]\n{stage}\n" for stage in stages))
    return "stages.toml"


class Colour(Bench):
    def setUp(self):
        super().setUp()
        self.frames = self.random((3, 20, 24))
        self.image = np.moveaxis(self.frames, 0, -1)
        tifffile.imwrite("planar.tif", self.frames, photometric="rgb", planarconfig="separate")
        tifffile.imwrite("rgb.tif", self.image, photometric="rgb")

    def assert_refuses_colour(self, address, *stages):
        message = self.run_on_cpu(pipeline(*stages), address, "refused.h5", status=2).stderr
        self.assertIn("holds colour samples", message)
        self.assertIn("order = [-3, -2]", message)

    def test_no_stage_runs_across_it_by_default_and_the_cure_gives_the_frames(self):
        np.save("frames.npy", self.frames)
        for stage in ON_FRAMES:
            with self.subTest(stage):
                self.assert_refuses_colour("planar.tif", stage)
                expected = self.read("frames.npy", pipeline=pipeline(stage))
                np.testing.assert_allclose(self.read("planar.tif", pipeline=pipeline(CURE, stage)), expected, atol=1e-9)

    def test_the_place_that_frames_were_saved_in_does_not_become_y(self):
        ending = self.run_on_cpu("copy.toml", "planar.tif", "copy.h5")
        self.assertIn("saved from an array of 3 x 20 x 24", ending.stderr)
        for stage in ('"demean"\naxes = [0]', '"reduce"\nop = "mean"\naxes = [1, 2]', '"rescale"\naxes = [0]'):
            stages = pipeline(f"type = {stage}")
            for address in ("planar.tif", "copy.h5"):
                self.assertIn("names y or x", self.run_on_cpu(stages, address, "refused.h5", status=2).stderr)
            self.read("rgb.tif", pipeline=stages)
        found = self.read("planar.tif", pipeline=pipeline('type = "reduce"\nop = "max"\naxes = [-3]'))
        np.testing.assert_array_equal(found, self.image.max(0))
        found = self.read("planar.tif", pipeline=pipeline(CURE, 'type = "reduce"\nop = "max"\naxes = [0]'))
        np.testing.assert_array_equal(found, self.frames.max(0))

    def test_a_cuda_stage_has_no_halo_across_it(self):
        Path("empty.cu").write_text("__global__ void empty(refocal::Chunk) {}")
        self.assert_refuses_colour("rgb.tif", 'type = "cuda"\nsource = "empty.cu"\nentry = "empty"\nhalo = 1')

    def test_it_stays_known_through_selections_stages_and_results(self):
        self.assert_refuses_colour("rgb.tif[2:9, :, :2]", FOCUS)
        self.assert_refuses_colour("rgb.tif", 'type = "map"\nexpr = "2 * x"', FOCUS)
        self.run_on_cpu("copy.toml", "rgb.tif", "copy.h5")
        self.assert_refuses_colour("copy.h5", FOCUS)

    def test_axes_that_are_named_may_avoid_it_or_cross_it(self):
        image = self.image.astype("f8")
        for stage, expected in (
            ('type = "fft"\naxes = [-3, -2]', np.fft.fft2(image, axes=(0, 1))),
            ('type = "fft"\naxes = [2]', np.fft.fft(image)),
            ('type = "reduce"\nop = "mean"\naxes = [-1]', image.mean(-1)),
            ('type = "convolve"\nkernel = [[[2]]]', 2 * image),
        ):
            np.testing.assert_allclose(self.read("rgb.tif", pipeline=pipeline(stage)), expected, atol=1e-8)

    def test_one_colour_and_a_bare_array_have_none(self):
        np.save("bare.npy", self.image)
        tifffile.imwrite("grey.tif", self.image, photometric="minisblack")
        for address, values in ("rgb.tif[..., 1]", self.frames[1]), ("bare.npy", self.image), ("grey.tif", self.image):
            found = self.read(address, pipeline=pipeline('type = "fft"'))
            np.testing.assert_allclose(found, np.fft.fft(values.astype("f8")), atol=1e-8)
