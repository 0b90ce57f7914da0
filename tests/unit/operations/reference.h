#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "rewarp/operations.h"

/// What each standard operation means, as plain loops. Sums of floats are made in double.
namespace rewarp::reference {

using Floats = std::vector<float>;

inline float map(Unary op, double x) {
  switch (op) {
    case Unary::Neg: return -x;
    case Unary::Abs: return std::abs(x);
    case Unary::Sqrt: return std::sqrt(x);
    case Unary::Exp: return std::exp(x);
    case Unary::Log: return std::log(x);
    case Unary::Sin: return std::sin(x);
    case Unary::Cos: return std::cos(x);
    case Unary::Tanh: return std::tanh(x);
    case Unary::Sigmoid: return 1 / (1 + std::exp(-x));
    case Unary::Relu: return x < 0 ? 0 : x;
    default: return x * (1 + std::erf(x / std::sqrt(2))) / 2;
  }
}

template <typename T>
T map(Binary op, T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  switch (op) {
    case Binary::Add: return a + b;
    case Binary::Sub: return a - b;
    case Binary::Mul: return a * b;
    case Binary::Div: return a / b;
    case Binary::Min: return std::min(a, b);
    default: return std::max(a, b);
  }
}

template <typename T>
using Wide = std::conditional_t<std::is_floating_point_v<T>, double, int64_t>;

template <typename T>
std::vector<T> reduce(Reduction op, const std::vector<T>& x, size_t rows) {
  const Binary step = op == Reduction::Sum ? Binary::Add : op == Reduction::Min ? Binary::Min : Binary::Max;
  std::vector<T> y;
  for (size_t row = 0; row < rows; ++row) {
    const size_t columns = x.size() / rows;
    Wide<T> value = op == Reduction::Sum ? 0 : x[row * columns];
    for (size_t i = 0; i < columns; ++i) value = map<Wide<T>>(step, value, x[row * columns + i]);
    y.push_back(value);
  }
  return y;
}

template <typename T>
std::vector<T> scan(Scan kind, const std::vector<T>& x) {
  std::vector<T> y;
  Wide<T> sum = 0;
  for (const T value : x) {
    y.push_back(kind == Scan::Exclusive ? sum : sum + value);
    sum += value;
  }
  return y;
}

template <typename T>
std::vector<T> sort(std::vector<T> keys) {
  std::ranges::sort(keys, [](T a, T b) { return std::isnan(b) ? !std::isnan(a) : a < b; });
  return keys;
}

inline Floats transpose(const Floats& x, size_t rows, size_t columns) {
  Floats y(x.size());
  for (size_t i = 0; i < x.size(); ++i) y[i % columns * rows + i / columns] = x[i];
  return y;
}

inline Floats matmul(const Floats& a, const Floats& b, size_t m, size_t n, size_t k) {
  Floats c(m * n);
  for (size_t i = 0; i < c.size(); ++i) {
    double sum = 0;
    for (size_t j = 0; j < k; ++j) sum += double{a[i / n * k + j]} * b[j * n + i % n];
    c[i] = sum;
  }
  return c;
}

inline Floats softmax(Floats x, size_t columns) {
  for (size_t start = 0; start < x.size(); start += columns) {
    const std::span row(&x[start], columns);
    const double top = std::ranges::max(row);
    double sum = 0;
    for (const float value : row) sum += std::exp(value - top);
    for (float& value : row) value = std::exp(value - top) / sum;
  }
  return x;
}

/// Without a bias, it is the RMS norm.
inline Floats norm(Floats x, const Floats& weight, const Floats* bias, double epsilon) {
  for (size_t start = 0; start < x.size(); start += weight.size()) {
    const std::span row(&x[start], weight.size());
    const double mean = bias ? std::accumulate(row.begin(), row.end(), 0.0) / row.size() : 0;
    double squares = 0;
    for (const float value : row) squares += (value - mean) * (value - mean);
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = (row[i] - mean) / std::sqrt(squares / row.size() + epsilon) * weight[i] + (bias ? (*bias)[i] : 0);
    }
  }
  return x;
}

inline Floats attention(const Floats& q, const Floats& k, const Floats& v, const AttentionShape& shape) {
  const auto [heads, queries, keys, depth, isCausal] = shape;
  Floats out;
  for (size_t row = 0; row < heads * queries; ++row) {
    const size_t visible = isCausal ? std::min(row % queries + 1, keys) : keys;
    const auto ofHead = [&, size = keys * depth, head = row / queries, used = visible * depth](const Floats& all) {
      return Floats(all.begin() + head * size, all.begin() + head * size + used);
    };
    Floats scores =
        matmul(ofHead(k), Floats(q.begin() + row * depth, q.begin() + (row + 1) * depth), visible, 1, depth);
    for (float& score : scores) score /= std::sqrt(depth);
    std::ranges::copy(matmul(softmax(scores, visible), ofHead(v), 1, depth, visible), std::back_inserter(out));
  }
  return out;
}

inline std::vector<Match> findPatterns(std::string_view text, const std::vector<Pattern>& patterns) {
  std::vector<Match> matches;
  for (uint32_t begin = 0; begin < text.size(); ++begin) {
    for (const auto& [bytes, tag] : patterns) {
      if (text.substr(begin).starts_with(bytes)) matches.push_back({tag, begin, begin + uint32_t(bytes.size())});
    }
  }
  return matches;
}

}  // namespace rewarp::reference
