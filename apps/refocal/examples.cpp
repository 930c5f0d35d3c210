#include "apps/refocal/examples.hpp"

#include <map>

namespace refocal::app {

std::vector<Example> examples_for(std::string_view command) {
  // Double quotes mean the same to the shells of Linux and of Windows.
  static const std::map<std::string_view, std::vector<Example>> examples{
      {"refocal",
       {{"See Refocal at work on simulated holograms", "refocal demo"},
        {"See what a file holds", "refocal info scan.h5"},
        {"Process it, and draw the result", "refocal run pipeline.toml scan.h5 result.h5 --preview result.png"},
        {"Learn more about a command", "refocal run --help"}}},
      {"run",
       {{"Process a file", "refocal run pipeline.toml scan.h5 result.h5"},
        {"Try another distance on the first ten frames",
         R"(refocal run pipeline.toml "scan.h5:/data[0:10]" trial.h5 --set stage.1.distance=-0.02)"},
        {"Process a folder of frames as one stack", R"(refocal run pipeline.toml "frames/*.tif" stack.h5)"},
        {"Process many files, each into a result of its own", R"(refocal run pipeline.toml "scans/*.h5" results/)"},
        {"Continue a run that was stopped", "refocal run pipeline.toml scan.h5 result.h5 --resume"}}},
      {"plan",
       {{"Check a pipeline against an input", "refocal plan pipeline.toml scan.h5"},
        {"See how it would run with little memory", "refocal plan pipeline.toml scan.h5 --memory 64MiB"}}},
      {"tune", {{"Find the best settings, and save them", "refocal tune pipeline.toml scan.h5 --write"}}},
      {"info",
       {{"List a file's arrays", "refocal info scan.h5"},
        {"Show the range of one array's values", "refocal info scan.h5:/data --stats"},
        {"Check the layout of a raw file", "refocal info scan.bin --raw uint16:-1,512 --offset 1024"}}},
      {"preview",
       {{"Draw the middle frame", "refocal preview scan.h5 middle.png"},
        {"Draw the phase of the first frame", "refocal preview scan.h5 phase.png --index 0 --phase"},
        {"Draw a projection over 40 dB", "refocal preview scan.h5 projection.png --project max --db 40"}}},
      {"compare", {{"Compare two arrays", "refocal compare scans/a.h5 scans/b.h5"}}},
      {"stages", {{"Show the options of one stage", "refocal stages convolve"}}},
      {"demo", {{"Focus a simulated ultrasound scan, in the folder trial", "refocal demo trial --scene ultrasound"}}},
  };
  const auto found = examples.find(command);
  return found == examples.end() ? std::vector<Example>{} : found->second;
}

}  // namespace refocal::app
