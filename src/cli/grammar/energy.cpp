#include "cli/energy.h"

#include "cli/grammar/options.h"

namespace rewarp::cli {

void addEnergy(Grammar& grammar, CLI::App& group) {
  auto& flags = grammar.keep<EnergyFlags>();
  CLI::App& command = grammar.addCommand(
      "energy", "Repeat a command, and measure the joules of a run with a power sensor",
      "  rewarp shape energy -- ./attention\n"
      "  rewarp shape energy --sensor rapl --duration 20 -- python step.py",
      [&flags](Console& console) { return measureEnergy(flags, console); }, &group);
  command.add_option("COMMAND", flags.command, "A command and its arguments, after --")->option_text(" ");
  command.positionals_at_end();

  const auto addSeconds = [&](const char* name, double& seconds, const char* help) {
    command.add_option(name, seconds, help)
        ->check(atLeast(1e-6, "a positive number of seconds"))
        ->check(CLI::Range(0.0, 1e6))
        ->option_text("SECONDS");
  };
  addSeconds("--duration", flags.measurement.duration, "Start runs for this long (default 5)");
  addSeconds("--poll-interval", flags.measurement.pollInterval, "Between readings (default 0.1)");
  addSeconds("--idle-duration", flags.measurement.idleDuration, "Measure idle power first, for this long (default 1)");
  addSeconds("--timeout", flags.timeout, "Stop a run that takes longer (default 600)");
  addSeconds("--sensor-timeout", flags.sensorTimeout, "Give up a reading that takes longer (default 10)");

  std::vector<std::string> sensors(std::begin(machine::kSensorNames), std::end(machine::kSensorNames));
  sensors.emplace_back("auto");
  command.add_option("--sensor", flags.sensor, "nvml, nvidia-smi, rocm-smi or rapl (default: the first that works)")
      ->check(CLI::IsMember(sensors))
      ->option_text("NAME");
  command.add_option("--device", flags.device, "Only the sensor's Nth device (default: the sum of all)")
      ->check(atLeast(0, "a whole number from 0"))
      ->option_text("N");
}

}  // namespace rewarp::cli
