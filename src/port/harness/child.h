#pragma once

#include <map>
#include <string>
#include <vector>

namespace rewarp::port {

/// Runs the user's own command to its end on this process's terminal, with these variables set, and returns its status
/// as a shell would. A signal that asks this process to end goes to the command.
int runChild(const std::vector<std::string>& command, const std::map<std::string, std::string>& environment,
             bool outputToErrors);

}  // namespace rewarp::port
