#include <hdf5.h>
#include <hdf5_hl.h>

#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/output/result_file.hpp"
#include "io/input.hpp"
#include "preview/picture.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/hdf5_files.hpp"
#include "tests/support/system.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

using Names = std::set<std::string>;

class Output : public testing::Test {
 protected:
  void write(const Array& array, const OutputRules& rules = {}, const std::string& dataset = "") {
    hdf5::ResultFile result({file_, dataset}, {array.spec, axes_, readings_}, rules);
    CallingThread thread;
    result.sink().write({array.bytes().data(), whole(array.spec.shape)}, thread);
    result.commit();
  }

  [[nodiscard]] Names datasets() const {
    Names names;
    for (const DatasetInfo& dataset : hdf5::list_datasets(file_)) names.insert(dataset.name);
    return names;
  }

  TemporaryFolder folder_;
  std::filesystem::path file_ = folder_ / "out.h5";
  Random random_{1};
  Array first_ = Array::random({{30, 50}, kComplex64}, random_);
  Array second_ = Array::random({{7}, kFloat64}, random_);
  std::vector<Axis> axes_;
  std::vector<Reading> readings_;
};

TEST_F(Output, ReadsBackInAnyShapeAndUnderAnyName) {
  for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{3, 4, 500}}) {
    for (const DType dtype : kWorkingTypes) {
      const Array array = Array::random({shape, dtype}, random_);
      write(array, {.force = true, .sync = false}, "/caf\xC3\xA9/x");
      const Array read = read_array(file_, "/caf\xC3\xA9/x");
      EXPECT_EQ(read.spec, array.spec);
      EXPECT_EQ(read.values, array.values);
    }
  }
  EXPECT_EQ(folder_.names(), Names{"out.h5"});
}

TEST_F(Output, HasFormatTwo) {
  write(first_);
  const auto held = hdf5::lock();
  const hdf5::Handle file = hdf5::open_file(file_);
  int format = 0;
  EXPECT_GE(H5Aread(own(H5Aopen(file, "refocal_format", H5P_DEFAULT)), H5T_NATIVE_INT, &format), 0);
  EXPECT_EQ(format, 2);
  EXPECT_GT(H5Aexists(file, "refocal_version"), 0);
  const hdf5::Handle type = own(H5Dget_type(own(H5Dopen2(file, "/data", H5P_DEFAULT))));
  EXPECT_EQ(H5Tget_member_index(type, "r"), 0);
  EXPECT_EQ(H5Tget_member_index(type, "i"), 1);
}

TEST_F(Output, AttachesKnownAxesAsDimensionScales) {
  const Array array = Array::random({{2, 500, 3}, kComplex64}, random_);
  axes_ = {{"x", "m", {-0.5, 0.5}}, {}, {"z", "", {3, 2, 1}, {{"positive", "down"}}}};
  write(array, {}, "/scan/image");
  EXPECT_EQ(datasets(), (Names{"/scan/dim_1", "/scan/image", "/scan/x", "/scan/z"}));
  EXPECT_EQ(open_input({file_}).axes, axes_);
  EXPECT_EQ(read_array(file_).values, array.values);

  const auto held = hdf5::lock();
  const hdf5::Handle file = hdf5::open_file(file_);
  const hdf5::Handle result = own(H5Dopen2(file, "/scan/image", H5P_DEFAULT));
  EXPECT_GT(H5DSis_attached(result, own(H5Dopen2(file, "/scan/z", H5P_DEFAULT)), 2), 0);
  EXPECT_EQ(H5DSget_num_scales(result, 1), 1);
}

TEST_F(Output, WritesReadingsOfAnyShapeBesideTheResult) {
  readings_ = {{"distance", "m", {2, 1}, {0.25, 0.5}}, {"gain", "", {}, {3}}, {"none", "s", {0, 2}, {}}};
  write(first_);
  for (const Reading& reading : readings_) {
    const Array read = read_array(file_, reading.name);
    EXPECT_EQ(read.spec, (ArraySpec{reading.shape, kFloat64}));
    EXPECT_EQ(read.values, std::vector<Number>(reading.values.begin(), reading.values.end()));
    const auto held = hdf5::lock();
    EXPECT_EQ(hdf5::read_strings(own(H5Dopen2(hdf5::open_file(file_), reading.name.c_str(), H5P_DEFAULT)), "units"),
              std::vector{reading.unit});
  }
}

TEST_F(Output, GivesEachCompanionAFreeNameInTheResultsGroup) {
  axes_ = {{"z", "m", {1}}, {"z", "m", {2}}, {"/a/b", "", {3}}, {".", "", {4}}, {std::string(70000, 'n'), "", {5}}};
  readings_ = {{"z", "m", {}, {6}}, {std::string("z\0/", 3), "m", {}, {7}}};
  write({{{1, 1, 1, 1, 1}, kFloat32}, {8}}, {}, "/g/z/");
  EXPECT_EQ(datasets(),
            (Names{"/g/z", "/g/z_2", "/g/z_3", "/g/z_4", "/g/z__", "/g/_a_b", "/g/_", "/g/" + std::string(255, 'n')}));
  EXPECT_EQ(open_input({file_}).axes, axes_);
}

TEST_F(Output, StaysTheObviousDatasetAndReplaceableAmongItsCompanions) {
  readings_ = {{"data", "m", {3}, {1, 2, 3}}};
  for (const Index length : {0, 1, 2}) {
    const Array array = Array::random({{length}, kFloat32}, random_);
    axes_ = {{"x", "m", std::vector<double>(length)}};
    write(array, {.force = true}, "/image");
    EXPECT_EQ(read_array(file_).spec, array.spec);
    EXPECT_EQ(open_input({file_}).axes, axes_);
  }
}

TEST_F(Output, ReplacesAResultOnlyByForceAndOnlyWhenComplete) {
  write(first_);
  EXPECT_TRUE(fails_with("--force", [&] { write(second_); }));
  {
    const hdf5::ResultFile abandoned({file_}, {second_.spec}, {.force = true});
  }
  EXPECT_EQ(read_array(file_).values, first_.values);
  EXPECT_EQ(folder_.names(), Names{"out.h5"});
  write(second_, {.force = true});
  EXPECT_EQ(read_array(file_).values, second_.values);
}

TEST_F(Output, NeverReplacesWhatRefocalDidNotWrite) {
  folder_.write("out.h5", "my notes");
  EXPECT_TRUE(fails_with("not an HDF5 file", [&] { write(first_, {.force = true}); }));
  std::filesystem::remove(file_);
  write(first_);
  add_text(file_, "notes");
  EXPECT_TRUE(fails_with("/notes, which Refocal did not write", [&] { write(second_, {.force = true}); }));
}

TEST_F(Output, NeverReplacesAnInputUnderAnyName) {
  write(first_);
  // On Windows a symbolic link needs a privilege.
  kOnWindows ? create_hard_link(file_, folder_ / "link.h5") : create_symlink(file_, folder_ / "link.h5");
  EXPECT_TRUE(fails_with("also an input", [&] { write(second_, {.force = true, .inputs = {folder_ / "link.h5"}}); }));
}

TEST_F(Output, KeepsBothFilesIfAnotherAppearsMeanwhile) {
  hdf5::ResultFile result({file_}, {second_.spec}, {});
  folder_.write("out.h5", "my notes");
  EXPECT_TRUE(fails_with<RunError>("result is kept as", [&] { result.commit(); }));
  EXPECT_EQ(folder_.read("out.h5"), "my notes");
  EXPECT_EQ(folder_.names().size(), 2U);
}

TEST_F(Output, NeedsAFolderThatExistsAndANameThatIsNoFolder) {
  EXPECT_TRUE(fails_with(kOnWindows ? "cannot write in the folder" : "No such file",
                         [&] { const hdf5::ResultFile file({folder_ / "no/out.h5"}, {first_.spec}, {}); }));
  EXPECT_TRUE(fails_with("is a folder",
                         [&] { const hdf5::ResultFile file({folder_.path()}, {first_.spec}, {.force = true}); }));
}

TEST_F(Output, LetsAPictureReplaceOnlyAPicture) {
  for (int time = 0; time < 2; ++time) PngFile(folder_ / "a.png", {.force = true}).commit(filled(1, 1, kBlack));
  write(first_);
  EXPECT_TRUE(fails_with("not a PNG", [&] { const PngFile file(file_, {.force = true}); }));
}

}  // namespace
}  // namespace refocal::test
