"""The functions and methods that are generated from the stages' contracts."""

import doctest
import inspect
import re

import numpy as np
import refocal
from support import Case, command


def stages():
    """Each stage's type, method and options, as the command lists them."""
    for section in re.split(r"^(?=\w+(?: by [\w-]+)?: )", command("stages").stdout, flags=re.MULTILINE):
        if heading := re.match(r"(\w+)(?: by ([\w-]+))?: ", section):
            yield *heading.groups(), re.findall(r"^  (\w+)  +(?!measured| )", section, re.MULTILINE)


class Generated(Case):
    def test_every_example_runs(self):
        types = {type for type, _, _ in stages()}
        self.assertGreaterEqual(len(types), 15)
        for type in types:
            with self.subTest(type):
                (test,) = doctest.DocTestFinder().find(getattr(refocal, type), globs={"np": np, "refocal": refocal})
                messages = []
                result = doctest.DocTestRunner().run(test, out=messages.append)
                self.assertGreater(result.attempted, 0)
                self.assertEqual(result.failed, 0, "".join(messages))

    def test_every_option_is_in_the_help_and_has_a_type(self):
        for type, method, options in stages():
            for option in options:
                self.assertRegex(getattr(refocal, type).__doc__, rf"\n +{option}_? ")
                # A method's options are in an overload, which does not exist at run time.
                for call in () if method else (getattr(refocal, type), getattr(refocal.Pipeline, type)):
                    typed = {name.removesuffix("_") for name in inspect.get_annotations(call)}
                    self.assertIn(option, typed)

    def test_help_is_in_pythons_spelling(self):
        self.assertIn('{"gaussian": sigma, "size": n}', refocal.convolve.__doc__)
        self.assertIn('"full" (default)', refocal.convolve.__doc__)
        self.assertIn("Default: False", refocal.fft.__doc__)
        self.assertIn("from_", inspect.signature(refocal.cast).parameters)

    def test_options_that_are_left_out_are_not_written(self):
        self.assertEqual(str(refocal.Pipeline().fft()), str(refocal.Pipeline.parse('[[stage]]\ntype = "fft"')))
