#pragma once

#include <ATen/ATen.h>

#include <optional>

at::Tensor scale(const at::Tensor& x);
at::Tensor total(const at::Tensor& x);
void shift(const at::Tensor& out, const at::Tensor& in, int64_t count);
void shiftAddresses(int64_t out, int64_t in, int64_t count);
at::Tensor shiftThroughScratch(const at::Tensor& x);
at::Tensor seed(std::optional<at::Generator> given);
at::Tensor square(const at::Tensor& x);
void assertPositive(int64_t value);
void launchUnsupported();
void launchEmptyGrid();
