#include "apps/refocal/examples.hpp"
#include "apps/refocal/usage.hpp"
#include "engine/core/text.hpp"
#include "pipeline/stage.hpp"

namespace refocal::app {
namespace {

constexpr const char* kDescription = R"(.SH DESCRIPTION
You describe a job in a pipeline, which is a small text file that lists the stages of processing.
Refocal cuts your data into chunks and sends them through those stages, on a GPU if there is one and else on the CPU.
An input is an HDF5, MAT, .npy, .npz, TIFF, Zarr, PNG, BMP, JPEG, WAV or raw file, or a folder of them.
It may be larger than memory.
)";

constexpr const char* kClosing = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
A failure while running.
.TP
.B 2
A wrong call, pipeline or input. Nothing was written.
.TP
.B 130
Interrupted.
.SH SEE ALSO
The full manual is in share/doc/refocal, beside the folder that holds the command.
)";

/// As text that roff prints unchanged, even at the start of a line.
std::string roff(const std::string& plain) {
  std::string escaped = "\\&";
  for (const char letter : plain) {
    if (letter == '-' || letter == '\\') escaped += '\\';
    escaped += letter == '\\' ? 'e' : letter;
  }
  return escaped;
}

std::string man_entry(const std::string& name, const std::string& value, const std::string& help) {
  return text(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(name), roff(value), roff(help));
}

std::string man_entries(const std::vector<Parameter>& parameters) {
  std::string entries;
  for (const Parameter& parameter : parameters) {
    if (parameter.name == "--help") continue;
    const std::string value = parameter.value.empty() ? join(parameter.choices, ", ") : parameter.value;
    entries += man_entry(parameter.name, value, parameter.help);
  }
  return entries;
}

std::string man_examples(const Usage& usage) {
  std::string examples;
  for (const Example& example : examples_for(usage.name))
    examples += text(".PP\n{}:\n.RS\n.EX\n{}\n.EE\n.RE\n", roff(example.purpose), roff(example.call));
  return examples;
}

std::string synopsis(const Usage& program, const Usage& command) {
  std::string line = text("\\fB{} {}\\fR", program.name, roff(command.name));
  if (command.flags.size() > 1) line += " [\\fIFLAGS\\fR]";
  for (const Parameter& positional : command.positionals) {
    const std::string word = text("\\fI{}\\fR{}", positional.name, positional.is_list ? "..." : "");
    line += positional.is_required ? " " + word : text(" [{}]", word);
  }
  return line + "\n.br\n";
}

}  // namespace

std::string man_page(const Usage& program) {
  std::string page = text(".TH REFOCAL 1 \"\" \"{0} {1}\"\n.ad l\n.nh\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n",
                          program.name, REFOCAL_VERSION, program.help);
  for (const Usage& command : program.commands) page += synopsis(program, command);
  page += kDescription + man_examples(program);
  page += ".SH COMMANDS\nEach takes \\fB\\-\\-help\\fR.\n";
  for (const Usage& command : program.commands) {
    page += text(".SS {}\n{}.\n", roff(command.name), roff(command.help));
    page += man_entries(command.positionals) + man_entries(command.flags) + man_examples(command);
  }
  page += text(".SH STAGES\n\\fB{} stages\\fR shows their options.\n", program.name);
  for (const StageType& stage : stage_types()) page += man_entry(stage.type, stage.method, stage.summary);
  return page + kClosing;
}

}  // namespace refocal::app
