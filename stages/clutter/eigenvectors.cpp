#include "stages/clutter/eigenvectors.hpp"

// This is the only file that includes Eigen, which is slow to compile.
#include <Eigen/Eigenvalues>

#include "engine/core/text.hpp"
#include "ops/host_step.hpp"

namespace refocal::clutter {
namespace {

/// Returns them as columns. The matrix is reduced to a real tridiagonal one, and only the eigenvectors that are wanted
/// are transformed back. The reflections that do so are real if the matrix is.
Eigen::MatrixXcd leading_eigenvectors(const Eigen::MatrixXcd& lower, Index count) {
  const auto undefined = [&] { return Eigen::MatrixXcd::Constant(lower.rows(), count, std::nan("")); };
  if (!lower.allFinite()) return undefined();
  // The solver's test of convergence is made for entries of about 1.
  const double scale = std::max(lower.diagonal().real().maxCoeff(), std::numeric_limits<double>::min());
  const Eigen::Tridiagonalization<Eigen::MatrixXcd> reduced(lower * (1 / scale));
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(reduced.diagonal(), reduced.subDiagonal());
  if (solver.info() != Eigen::Success) return undefined();
  Eigen::MatrixXcd vectors = solver.eigenvectors().rightCols(count).cast<std::complex<double>>();
  vectors.applyOnTheLeft(reduced.matrixQ());
  return vectors;
}

/// Eigen stores columns, so it sees our matrices transposed, and its columns of eigenvectors are our rows.
template <class T>
HostFunction decomposition(Index frames, Index count) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  return [=](const std::byte* from, std::byte* to) {
    const Eigen::Map<const Matrix> upper(reinterpret_cast<const T*>(from), frames, frames);
    const Eigen::MatrixXcd vectors =
        leading_eigenvectors(upper.transpose().template cast<std::complex<double>>(), count);
    Eigen::Map<Matrix> result(reinterpret_cast<T*>(to), frames, count);
    if constexpr (std::is_same_v<T, double>) {
      result = vectors.real();
    } else {
      result = vectors;
    }
  };
}

}  // namespace

std::shared_ptr<const Step> make_leading_eigenvectors(const ArraySpec& matrices, Index count) {
  const Index frames = matrices.shape.back();
  return make_host_step(text("{}, on the host", counted(count, "eigenvector")), matrices, matrices.rank() - 2,
                        {{count, frames}, matrices.dtype},
                        matrices.dtype.complex ? decomposition<std::complex<double>>(frames, count)
                                               : decomposition<double>(frames, count));
}

}  // namespace refocal::clutter
