#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::app {

void preview(const PreviewArguments& arguments) {
  const Input input = TypedInput::parse(arguments.input, arguments.raw).open();
  for (const std::string& warning : input.warnings) tell("warning: " + warning);
  platform::catch_interrupts();
  OutputRules rules{.force = arguments.force, .inputs = input.files};
  if (input.frames) rules.frames.push_back(input.frames);
  PngFile file(arguments.picture, rules);
  View view = arguments.view;
  if (view.shading.unit.empty()) view.shading.unit = unit_at(input.address);
  view.on_thinning = [] { tell("picturing evenly spaced samples, which may miss a narrow peak; --exact reads all"); };
  file.commit(render(*input.source, view, poll_interrupt, input.axes));
}

}  // namespace refocal::app
