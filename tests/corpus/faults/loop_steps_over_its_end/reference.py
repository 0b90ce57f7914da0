FAULT = "timeout"
