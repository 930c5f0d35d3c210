#include <hdf5.h>
#include <hdf5_hl.h>

#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/input.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/hdf5_files.hpp"
#include "tests/support/system.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

using hdf5::check;
using hdf5::Handle;

class Reader : public testing::Test {
 protected:
  /// What two elements of this type, stored as these bytes, are read as.
  Array read_as(hid_t type, const std::vector<std::uint8_t>& bytes) {
    std::filesystem::remove(file_);
    add_dataset(file_, "x", type, {2}, bytes.data());
    return read_array(file_);
  }

  testing::AssertionResult is_refused(const std::string& dataset, const std::string& words) {
    return fails_with(words, [&] { open_input({file_, dataset}); });
  }

  static Handle chunked(const std::vector<hsize_t>& chunk) {
    Handle creation = own(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data()), "chunk");
    return creation;
  }

  static Handle record(const char* first, const char* second) {
    Handle type = own(H5Tcreate(H5T_COMPOUND, 4));
    check(H5Tinsert(type, first, 0, H5T_STD_I16BE), "insert");
    check(H5Tinsert(type, second, 2, H5T_STD_I16BE), "insert");
    return type;
  }

  Handle open(const char* name) { return own(H5Dopen2(open_to_write(file_), name, H5P_DEFAULT)); }

  /// Attaches a new scale to /scan.
  Handle add_scale(const char* name, const Array& array, unsigned dimension, const char* title = nullptr) {
    add_array(file_, name, array);
    Handle scale = open(name);
    check(H5DSset_scale(scale, title), "make a scale");
    check(H5DSattach_scale(open("scan"), scale, dimension), "attach a scale");
    return scale;
  }

  std::unique_lock<std::recursive_mutex> held_ = hdf5::lock();
  TemporaryFolder folder_;
  std::filesystem::path file_ = folder_ / "in.h5";
  Random random_{1};
  Array array_ = Array::random({{6, 50}, kFloat32}, random_);
};

using Values = std::vector<Number>;

TEST_F(Reader, ReadsAnyByteOrderHalvesAndBooleans) {
  EXPECT_EQ(read_as(H5T_STD_I16BE, {1, 2, 0xFF, 0xFE}).values, (Values{258, -2}));
  EXPECT_EQ(read_as(H5T_STD_U8LE, {0, 255}).values, (Values{0, 255}));
  EXPECT_EQ(read_as(H5T_IEEE_F32BE, {0x3F, 0xC0, 0, 0, 0xC0, 0, 0, 0}).values, (Values{1.5, -2}));

  const Handle half = own(H5Tcopy(H5T_IEEE_F32BE));
  ASSERT_GE(H5Tset_fields(half, 15, 10, 5, 0, 10) | H5Tset_size(half, 2) | H5Tset_ebias(half, 15), 0);
  const Array halves = read_as(half, {0x3E, 0, 0xC5, 0});
  EXPECT_EQ(halves.spec.dtype.name(), "float16");
  EXPECT_EQ(halves.values, (Values{1.5, -5}));

  const Handle boolean = own(H5Tenum_create(H5T_NATIVE_INT8));
  ASSERT_GE(H5Tenum_insert(boolean, "FALSE", "\0") | H5Tenum_insert(boolean, "TRUE", "\1"), 0);
  const Array flags = read_as(boolean, {1, 0});
  EXPECT_EQ(flags.spec.dtype.name(), "bool");
  EXPECT_EQ(flags.values, (Values{1, 0}));
}

TEST_F(Reader, ReadsComplexNumbersByTheirMembersNames) {
  const std::vector<std::uint8_t> bytes{0, 1, 0, 2, 0, 3, 0, 4};
  EXPECT_EQ(read_as(record("r", "i"), bytes).values, (Values{{1, 2}, {3, 4}}));
  EXPECT_EQ(read_as(record("real", "imag"), bytes).values, (Values{{1, 2}, {3, 4}}));
  EXPECT_EQ(read_as(record("Im", "Re"), bytes).values, (Values{{2, 1}, {4, 3}}));
  EXPECT_TRUE(fails_with("records {x, y}", [&] { read_as(record("x", "y"), bytes); }));
}

TEST_F(Reader, ReadsABoxOfACompressedDatasetIntoALargerBlock) {
  const Handle creation = chunked({4, 7});
  ASSERT_GE(H5Pset_shuffle(creation) | H5Pset_deflate(creation, 4), 0);
  add_array(file_, "x", array_, creation);
  std::vector<float> block(6, -1);
  CallingThread thread;
  open_input({file_}).source->read({{3, 2}, {0, 2}}, {reinterpret_cast<std::byte*>(block.data()), {{3, 2}, {-1, 3}}},
                                   thread);
  EXPECT_EQ(Values(block.begin(), block.end()),
            (Values{-1, array_.at({3, 0}), array_.at({3, 1}), -1, array_.at({4, 0}), array_.at({4, 1})}));
  EXPECT_EQ(hdf5::list_datasets(file_).at(0).remark, "chunks of 4 x 7, shuffle, deflate");
}

TEST_F(Reader, FindsTheObviousArrayOrListsTheCandidates) {
  add_text(file_, "note");
  EXPECT_TRUE(is_refused("", "no numeric dataset; it holds /note (text"));
  add_array(file_, "gain", {{{}, kFloat64}, {2}});
  add_array(file_, "scan", array_);
  EXPECT_EQ(read_array(file_).values, array_.values);
  add_array(file_, "dark", array_);
  EXPECT_TRUE(is_refused("", "/dark (6 x 50 float32), /scan (6 x 50 float32)"));
  add_array(file_, "data", {{{2}, kFloat64}, {1, 2}});
  EXPECT_EQ(read_array(file_).values, (Values{1, 2}));
}

const Array kPair{{{2}, kFloat32}, {1, 2}};

TEST_F(Reader, PrefersAnArrayToItsScalesAndAScaleToASingleValue) {
  add_array(file_, "scan", {{{2, 1}, kFloat32}, {5, 6}});
  add_array(file_, "gain", {{{}, kFloat64}, {2}});
  add_scale("x", kPair, 0);
  EXPECT_EQ(read_array(file_).values, (Values{5, 6}));
  ASSERT_GE(H5Ldelete(open_to_write(file_), "scan", H5P_DEFAULT), 0);
  EXPECT_EQ(read_array(file_).values, kPair.values);
}

TEST_F(Reader, ReadsEachDimensionsFirstScale) {
  add_dataset(file_, "scan", H5T_NATIVE_FLOAT, {2, 2, 2, 2}, nullptr);
  hdf5::write_string(add_scale("first", kPair, 0), "units", "s", "write");
  add_scale("second", {{{2}, kFloat32}, {8, 9}}, 0);
  const Handle padded = own(H5Tcopy(H5T_FORTRAN_S1));
  ASSERT_GE(H5Tset_size(padded, 4), 0);
  hdf5::write_attribute(add_scale("a", kPair, 1, "range"), "units", padded, "mm  ", "write");
  const double half = 0.5;
  for (const Handle packed = add_scale("b", {{{2}, {Scalar::int16}}, {2, 4}}, 2, "packed");
       const char* name : {"scale_factor", "add_offset", "units"}) {
    hdf5::write_attribute(packed, name, H5T_NATIVE_DOUBLE, &half, "write");
  }
  ASSERT_GE(H5DSset_label(open("scan"), 2, "z"), 0);
  EXPECT_EQ(open_input({file_}).axes,
            (std::vector<Axis>{{"first", "s", {1, 2}}, {"range", "mm", {1, 2}}, {"z", "", {1.5, 2.5}}, {}}));
}

TEST_F(Reader, TakesAnAxisWithAnUnusableScaleAsUnknown) {
  add_dataset(file_, "scan", H5T_NATIVE_FLOAT, Shape(7, 2), nullptr);
  add_scale("long", {{{3}, kFloat32}, {1, 2, 3}}, 0);
  add_scale("matrix", {{{2, 1}, kFloat32}, {1, 2}}, 1);
  add_scale("complex", {{{2}, kComplex64}, {1, 2}}, 2);
  add_scale("nan", {{{2}, kFloat32}, {1, std::nan("")}}, 3);
  add_scale("placeholder", kPair, 4, "This is a netCDF dimension but not a netCDF variable.         2");
  add_scale("good", kPair, 5);
  add_scale("gone", kPair, 6);
  ASSERT_GE(H5Ldelete(open_to_write(file_), "gone", H5P_DEFAULT), 0);
  std::vector<Axis> expected(7);
  expected[5] = {"good", "", {1, 2}};
  EXPECT_EQ(open_input({file_}).axes, expected);
}

TEST_F(Reader, IgnoresMalformedScaleAttributes) {
  add_array(file_, "scan", kPair);
  const int number = 1;
  for (const char* name : {"CLASS", "DIMENSION_LIST", "DIMENSION_LABELS"}) {
    hdf5::write_attribute(open("scan"), name, H5T_NATIVE_INT, &number, "write");
  }
  EXPECT_EQ(open_input({file_}).axes, std::vector<Axis>(1));
  EXPECT_EQ(read_array(file_).values, kPair.values);
}

TEST_F(Reader, NamesWhatIsWrongWithAFile) {
  EXPECT_TRUE(is_refused("", "in.h5: No such file"));
  folder_.write("in.h5", "1, 2, 3\n");
  EXPECT_TRUE(is_refused("", "not an HDF5 file"));
  std::filesystem::remove(file_);
  add_array(file_, "x", array_);
  add_text(file_, "note");
  ASSERT_GE(H5Lcreate_external("gone.h5", "/x", open_to_write(file_), "link", H5P_DEFAULT, H5P_DEFAULT), 0);
  EXPECT_TRUE(is_refused("/y", "has no dataset /y; it holds"));
  EXPECT_TRUE(is_refused("/note", "it holds text"));
  EXPECT_TRUE(is_refused("/link", "gone.h5"));
  EXPECT_TRUE(is_refused("", "holds several arrays"));
  resize_file(file_, file_size(file_) - 100);
  EXPECT_TRUE(is_refused("/x", "truncated"));
}

TEST_F(Reader, NamesAMissingFilter) {
  const Handle creation = chunked({2, 2});
  ASSERT_GE(H5Pset_filter(creation, 300, H5Z_FLAG_OPTIONAL, 0, nullptr), 0);
  add_array(file_, "x", array_, creation);
  EXPECT_TRUE(is_refused("/x", "needs the HDF5 filter 300"));
}

TEST_F(Reader, NeverReadsAMissingVirtualSourceAsZeros) {
  add_array(folder_ / "part.h5", "x", array_);
  const Handle creation = own(H5Pcreate(H5P_DATASET_CREATE));
  const Handle space = hdf5::make_space(array_.spec.shape);
  ASSERT_GE(H5Pset_virtual(creation, space, "part.h5", "/x", space), 0);
  add_dataset(file_, "x", H5T_NATIVE_FLOAT, array_.spec.shape, nullptr, creation);
  EXPECT_EQ(read_array(file_).values, array_.values);
  EXPECT_EQ(open_input({file_}).files.back(), folder_ / "part.h5");
  std::filesystem::remove(folder_ / "part.h5");
  EXPECT_TRUE(is_refused("/x", "virtual source part.h5 is missing"));
}

TEST_F(Reader, NeverReadsAShortExternalFileAsZeros) {
  const Handle creation = own(H5Pcreate(H5P_DATASET_CREATE));
  ASSERT_GE(H5Pset_external(creation, (folder_ / "raw").string().c_str(), 0, H5F_UNLIMITED), 0);
  add_array(file_, "x", array_, creation);
  EXPECT_EQ(read_array(file_).values, array_.values);
  resize_file(folder_ / "raw", 100);
  EXPECT_TRUE(is_refused("/x", "too short"));
}

TEST_F(Reader, TellsADatasetsNameFromColonsInAPath) {
  const auto parts = [&](const std::string& written) {
    const Address address = Address::parse(written, folder_.path());
    return address.file.lexically_relative(folder_.path()).string() + " | " + address.dataset;
  };
  EXPECT_EQ(parts("a.h5"), "a.h5 | ");
  EXPECT_EQ(parts("a.h5:/group/x:y"), "a.h5 | /group/x:y");
  EXPECT_EQ(parts("a.h5:x"), "a.h5 | /x");
  EXPECT_EQ(parts("a.mat:x"), "a.mat | /x");
  EXPECT_EQ(parts((folder_ / "a.h5").generic_string() + ":/x"), "a.h5 | /x");
  if (kOnWindows) {
    EXPECT_EQ(parts((folder_ / "a.h5").string() + R"(:\group\x)"), "a.h5 | /group/x");
    EXPECT_EQ(Address::parse("Y:/absent/a.h5:/x").describe(), "Y:/absent/a.h5:/x");
    return;  // No name has a colon there.
  }
  create_directory(folder_ / "at 12:");
  folder_.write("odd:name", "");
  EXPECT_EQ(parts("12:30.h5"), "12:30.h5 | ");
  EXPECT_EQ(parts("odd:name"), "odd:name | ");
  EXPECT_EQ(parts("at 12:/a.h5:/x"), "at 12:/a.h5 | /x");
}

}  // namespace
}  // namespace refocal::test
