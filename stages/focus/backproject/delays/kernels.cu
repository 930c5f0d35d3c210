#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/focus/backproject/delays/eikonal.hpp"
#include "stages/focus/backproject/delays/layered_rays.hpp"
#include "stages/focus/backproject/delays/surface_rays.hpp"
#include "stages/focus/backproject/delays/table_kernels.hpp"

namespace refocal {

#define REFOCAL_TABLE_KERNELS(Real)                                                        \
  REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<Real, backproject::StraightRays<Real>>); \
  REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<Real, backproject::LayeredRays<Real>>);  \
  REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<Real, backproject::SurfaceRays<Real>>);  \
  REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<Real, backproject::MappedRays<Real>>);   \
  REFOCAL_ROW_KERNEL(backproject::CopyTimesKernel<Real>);                                  \
  REFOCAL_ROW_KERNEL(backproject::GridPointsKernel<Real>)

REFOCAL_TABLE_KERNELS(float);
REFOCAL_TABLE_KERNELS(double);

}  // namespace refocal
