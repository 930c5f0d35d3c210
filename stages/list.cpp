#include "pipeline/stage.hpp"
#include "stages/bandpass/bandpass.hpp"
#include "stages/bin/bin.hpp"
#include "stages/cast/cast.hpp"
#include "stages/clutter/clutter.hpp"
#include "stages/complex/complex.hpp"
#include "stages/convolve/convolve.hpp"
#include "stages/coordinates/coordinates.hpp"
#include "stages/cuda/cuda_stage.hpp"
#include "stages/deconvolve/deconvolve.hpp"
#include "stages/demean/demean.hpp"
#include "stages/demodulate/demodulate.hpp"
#include "stages/doppler/doppler.hpp"
#include "stages/fft/fft.hpp"
#include "stages/focus/angular_spectrum/angular_spectrum.hpp"
#include "stages/focus/backproject/backproject.hpp"
#include "stages/focus/stolt/stolt.hpp"
#include "stages/frame/frame.hpp"
#include "stages/map/map.hpp"
#include "stages/median/median.hpp"
#include "stages/pad/pad.hpp"
#include "stages/reduce/reduce.hpp"
#include "stages/repeat/repeat.hpp"
#include "stages/resample/resample.hpp"
#include "stages/rescale/rescale.hpp"
#include "stages/reshape/reshape.hpp"
#include "stages/select/select.hpp"
#include "stages/transpose/transpose.hpp"
#include "stages/unwrap/unwrap.hpp"

namespace refocal {

const std::vector<StageType>& stage_types() {
  static const std::vector<StageType> types{
      convolve_stage(),    angular_spectrum_stage(),
      stolt_stage(),       backproject_stage(),
      bandpass_stage(),    fft_stage(),
      demean_stage(),      reduce_stage(),
      transpose_stage(),   select_stage(),
      complex_stage(),     demodulate_stage(),
      rescale_stage(),     map_stage(),
      cast_stage(),        cuda_stage(),
      repeat_stage(),      clutter_stage(),
      doppler_stage(),     reshape_stage(),
      pad_stage(),         bin_stage(),
      frame_stage(),       resample_stage(),
      coordinates_stage(), deconvolve_stage(),
      unwrap_stage(),      median_stage(),
  };
  return types;
}

}  // namespace refocal
