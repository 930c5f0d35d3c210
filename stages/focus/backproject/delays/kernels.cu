#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/focus/backproject/delays/eikonal.hpp"
#include "stages/focus/backproject/delays/layered_rays.hpp"
#include "stages/focus/backproject/delays/surface_rays.hpp"
#include "stages/focus/backproject/delays/table_kernels.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<float, backproject::StraightRays<float>>);
REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<float, backproject::LayeredRays<float>>);
REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<float, backproject::SurfaceRays<float>>);
REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<float, backproject::MappedRays<float>>);
REFOCAL_ROW_KERNEL(backproject::CopyTimesKernel<float>);
REFOCAL_ROW_KERNEL(backproject::GridPointsKernel<float>);
REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<double, backproject::StraightRays<double>>);
REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<double, backproject::LayeredRays<double>>);
REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<double, backproject::SurfaceRays<double>>);
REFOCAL_ROW_KERNEL(backproject::TraceRaysKernel<double, backproject::MappedRays<double>>);
REFOCAL_ROW_KERNEL(backproject::CopyTimesKernel<double>);
REFOCAL_ROW_KERNEL(backproject::GridPointsKernel<double>);

}  // namespace refocal
