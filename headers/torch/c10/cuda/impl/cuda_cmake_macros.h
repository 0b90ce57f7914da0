// A CPU build of PyTorch lacks this file, and nothing in it matters here.
#pragma once
