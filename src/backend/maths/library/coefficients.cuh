#pragma once

#include "pair.cuh"

// Written by fit.py, which fits each polynomial with mpmath, by least squares at Chebyshev's nodes.
namespace maths {

/// A Low continues the constant before it. A Head has so few bits that its product with an exponent is
/// exact, and a Tail continues it. All but the last Part are as short, for a product with a quadrant.
template <typename T>
struct Constants;

template <>
struct Constants<float> {
  static constexpr float kLog2E = 1.44269502F;
  static constexpr float kLn2Head = 0.693145752F;
  static constexpr float kLn2Tail = 1.42860677e-06F;
  static constexpr float kLn10 = 2.30258512F;
  static constexpr float kLn10Low = -3.19754356e-08F;
  static constexpr float kLog10E = 0.434294492F;
  static constexpr float kLog10ELow = -1.01030500e-08F;
  static constexpr float kLog10Of2Head = 0.301033020F;
  static constexpr float kLog10Of2Tail = -3.02435546e-06F;
  static constexpr float kTwoThirds = 0.666666687F;
  static constexpr float kTwoThirdsLow = -1.98682155e-08F;
  static constexpr float kTwelfth = 0.0833333358F;
  static constexpr float kTwelfthLow = -2.48352694e-09F;
  static constexpr float kStirling = 0.418938547F;
  static constexpr float kStirlingLow = -1.41681449e-08F;
  static constexpr float kTwoOverPi = 0.636619747F;
  static constexpr float kHalfPi = 1.57079637F;
  static constexpr float kHalfPiLow = -4.37113883e-08F;
  static constexpr float kHalfPiLowest = -1.71512451e-15F;
  static constexpr float kHalfPiPart0 = 1.57080078F;
  static constexpr float kHalfPiPart1 = -4.45358455e-06F;
  static constexpr float kHalfPiPart2 = -8.70613803e-10F;
  static constexpr float kHalfPiPart3 = 6.22337197e-14F;

  __device__ static Bits<float> wordOfTwoOverPi(unsigned index) {
    return pick<Bits<float>>(index, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab);
  }
};

template <>
struct Constants<double> {
  static constexpr double kLog2E = 1.4426950408889634;
  static constexpr double kLn2Head = 0.6931471805598903;
  static constexpr double kLn2Tail = 5.497923018708371e-14;
  static constexpr double kLn10 = 2.302585092994046;
  static constexpr double kLn10Low = -2.1707562233822494e-16;
  static constexpr double kLog10E = 0.4342944819032518;
  static constexpr double kLog10ELow = 1.098319650216765e-17;
  static constexpr double kLog10Of2Head = 0.30102999566395283;
  static constexpr double kLog10Of2Tail = 2.8363394551044964e-14;
  static constexpr double kTwoThirds = 0.6666666666666666;
  static constexpr double kTwoThirdsLow = 3.700743415417188e-17;
  static constexpr double kTwelfth = 0.08333333333333333;
  static constexpr double kTwelfthLow = 4.625929269271485e-18;
  static constexpr double kStirling = 0.4189385332046727;
  static constexpr double kStirlingLow = 1.6728209650585413e-17;
  static constexpr double kTwoOverPi = 0.6366197723675814;
  static constexpr double kHalfPi = 1.5707963267948966;
  static constexpr double kHalfPiLow = 6.123233995736766e-17;
  static constexpr double kHalfPiLowest = -1.4973849048591698e-33;
  static constexpr double kHalfPiPart0 = 1.5707963267341256;
  static constexpr double kHalfPiPart1 = 6.077100506303966e-11;
  static constexpr double kHalfPiPart2 = 2.0222662487111665e-21;
  static constexpr double kHalfPiPart3 = 8.4784276603689e-32;

  __device__ static Bits<double> wordOfTwoOverPi(unsigned index) {
    return pick<Bits<double>>(index, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
                              0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
                              0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
                              0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
                              0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab);
  }
};

/// (e^x - 1 - x) / x^2, for |x| <= ln(2) / 2.
__device__ inline float expSeries(float x) {
  return polynomial(x, 0.499999970F, 0.166665420F, 0.0416675247F, 0.00836667977F, 0.00138624327F);
}

/// (2^x - 1) / x, for |x| <= 1/2.
__device__ inline float exp2Series(float x) {
  return polynomial(x, 0.693147182F, 0.240226448F, 0.0555035919F, 0.00961884111F, 0.00133911369F, 0.000152380060F);
}

/// (ln(1 + x) - x) / x^2, for 1 + x between sqrt(1/2) and sqrt(2).
__device__ inline float logSeries(float x) {
  return polynomial(x, -0.499999881F, 0.333333373F, -0.250016034F, 0.200012431F, -0.166080862F, 0.141951591F,
                    -0.132642165F, 0.128295928F, -0.0748055875F);
}

/// (2 atanh x - 2 x - 2 x^3 / 3) / x^5, in x^2, for |x| <= 0.1716.
__device__ inline float preciseAtanhSeries(float x) {
  return polynomial(x, 0.399999976F, 0.285719573F, 0.221810624F, 0.195277765F);
}

/// (sinh x - x) / x^3, in x^2, for |x| <= 1.
__device__ inline float sinhSeries(float x) {
  return polynomial(x, 0.166666672F, 0.00833331514F, 0.000198416659F, 2.78998391e-06F);
}

/// (sin x - x) / x^3, in x^2, for |x| <= 0.795.
__device__ inline float sinSeries(float x) { return polynomial(x, -0.166666538F, 0.00833210442F, -0.000195074739F); }

/// (cos x - 1) / x^2, in x^2, for |x| <= 0.795.
__device__ inline float cosSeries(float x) {
  return polynomial(x, -0.500000000F, 0.0416666418F, -0.00138871488F, 2.44155854e-05F);
}

/// (tan x - x) / x^3, in x^2, for |x| <= 0.795.
__device__ inline float tanSeries(float x) {
  return polynomial(x, 0.333333522F, 0.133325711F, 0.0540710911F, 0.0212212726F, 0.0110010626F, -0.000128282496F,
                    0.00448742323F);
}

/// (asin x - x) / x^3, in x^2, for |x| <= 0.5.
__device__ inline float asinSeries(float x) {
  return polynomial(x, 0.166667521F, 0.0749533400F, 0.0454645492F, 0.0242115986F, 0.0421087146F);
}

/// (atan x - x) / x^3, in x^2, for |x| <= 1.
__device__ inline float atanSeries(float x) {
  return polynomial(x, -0.333332926F, 0.199983597F, -0.142622903F, 0.109422199F, -0.0837495103F, 0.0574789420F,
                    -0.0307090040F, 0.0106667401F, -0.00173897319F);
}

/// (sin(pi x) / pi - x) / x^3, in x^2, for |x| <= 0.5.
__device__ inline float sinPiSeries(float x) {
  return polynomial(x, -1.64493334F, 0.811715961F, -0.190444589F, 0.0247196183F);
}

/// The cube root to 15 bits, between sqrt(1/2) and sqrt(2).
__device__ inline float cbrtEstimate(float x) {
  return polynomial(x, 0.452401072F, 0.901859522F, -0.531247675F, 0.214108601F, -0.0371161923F);
}

/// erf(x) / x - 1, in x^2, for |x| <= 1.
__device__ inline float erfSeries(float x) {
  return polynomial(x, 0.128379166F, -0.376126260F, 0.112835824F, -0.0268536434F, 0.00518796267F, -0.000800679321F,
                    7.84228832e-05F);
}

/// log2(erfc(1 + x)), as precisely as 1 - erfc needs it, until that is 1.
__device__ inline float log2ErfcSeries(float x) {
  return polynomial(x, -2.66841674F, -3.80721474F, -1.21650553F, -0.0592183098F, 0.0130489571F, -0.00166800304F);
}

/// (1 + 2 a) e^(a^2) erfc(a) - 1, in (a - 3) / (a + 3), from a = 1/2 until erfc is 0.
__device__ inline float erfcSeries(float x) {
  return polynomial(x, 0.253008068F, -0.135621041F, -0.0475626513F, 0.129642367F, -0.119270280F, 0.0683410466F,
                    -0.0237765629F, 0.00237766723F, 0.00185252272F, -0.000509475067F);
}

/// y^3 times the terms of Stirling's series after 1 / (12 y), in 1 / y^2, for y >= 8.
__device__ inline float stirlingSeries(float x) {
  return polynomial(x, -0.00277777691F, 0.000793379440F, -0.000568758405F);
}

/// ln(gamma(1 + x)) / x, for |x| <= 1/8.
__device__ inline float lgammaNearOne(float x) {
  return polynomial(x, -0.577215672F, 0.822466910F, -0.400668353F, 0.270597696F, -0.210660398F, 0.170801029F);
}

/// ln(gamma(2 + x)) / x, for |x| <= 1/8.
__device__ inline float lgammaNearTwo(float x) {
  return polynomial(x, 0.422784328F, 0.322466820F, -0.0673503280F, 0.0206367783F, -0.00750992447F);
}

/// (e^x - 1 - x) / x^2, for |x| <= ln(2) / 2.
__device__ inline double expSeries(double x) {
  return polynomial(x, 0.5000000000000006, 0.166666666666666, 0.04166666666657381, 0.0083333333333835,
                    0.0013888888932305293, 0.00019841269731653684, 2.480150453376314e-05, 2.7557396576458956e-06,
                    2.7626294119862927e-07, 2.5057163509011717e-08);
}

/// (2^x - 1) / x, for |x| <= 1/2.
__device__ inline double exp2Series(double x) {
  return polynomial(x, 0.6931471805599453, 0.24022650695910133, 0.05550410866482226, 0.009618129107593498,
                    0.0013333558146380658, 0.00015403530457765014, 1.5252733805508415e-05, 1.3215435001110848e-06,
                    1.0178086773687693e-07, 7.073826046303358e-09, 4.449955477539561e-10);
}

/// (2 atanh x - 2 x) / x^3, in x^2, for |x| <= 0.1716.
__device__ inline double atanhSeries(double x) {
  return polynomial(x, 0.6666666666666736, 0.39999999999405034, 0.2857142874423165, 0.22222198403083,
                    0.18183572504150583, 0.1531385313789698, 0.14797840067142343);
}

/// (2 atanh x - 2 x - 2 x^3 / 3) / x^5, in x^2, for |x| <= 0.1716.
__device__ inline double preciseAtanhSeries(double x) {
  return polynomial(x, 0.40000000000002384, 0.2857142857004743, 0.22222222528126206, 0.18181783720347466,
                    0.15386784606660048, 0.1325622931617123, 0.13201435786623958);
}

/// (sinh x - x) / x^3, in x^2, for |x| <= 1.
__device__ inline double sinhSeries(double x) {
  return polynomial(x, 0.16666666666666669, 0.00833333333333297, 0.00019841269841531245, 2.7557319130352524e-06,
                    2.5052126861989364e-08, 1.6056999965204122e-10, 7.765916630596675e-13);
}

/// (sin x - x) / x^3, in x^2, for |x| <= 0.795.
__device__ inline double sinSeries(double x) {
  return polynomial(x, -0.16666666666666624, 0.008333333333320491, -0.00019841269828283948, 2.755731316527575e-06,
                    -2.5050675722828902e-08, 1.5892016050938686e-10);
}

/// (cos x - 1) / x^2, in x^2, for |x| <= 0.795.
__device__ inline double cosSeries(double x) {
  return polynomial(x, -0.5, 0.041666666666666574, -0.0013888888888869994, 2.480158728701524e-05,
                    -2.7557313663864264e-07, 2.087563225652242e-09, -1.1355042435608252e-11);
}

/// (tan x - x) / x^3, in x^2, for |x| <= 0.795.
__device__ inline double tanSeries(double x) {
  return polynomial(x, 0.3333333333333253, 0.13333333333447153, 0.05396825391144054, 0.021869489968976225,
                    0.008863214146711394, 0.003592333946853345, 0.0014544875251000734, 0.0005961945628578473,
                    0.0002190696511962555, 0.0001433050362933923, -3.589056596726884e-05, 9.814147661760867e-05,
                    -4.954274053410195e-05, 2.1979535280606556e-05);
}

/// (asin x - x) / x^3, in x^2, for |x| <= 0.5.
__device__ inline double asinSeries(double x) {
  return polynomial(x, 0.16666666666665433, 0.0750000000032883, 0.044642856836047275, 0.030381958797878136,
                    0.022371766438304318, 0.017359576505477373, 0.013886506972986382, 0.012160885731621687,
                    0.006563739590418124, 0.01943131839174411, -0.01607383790383481, 0.031810453403294824);
}

/// (atan x - x) / x^3, in x^2, for |x| <= 1.
__device__ inline double atanSeries(double x) {
  return polynomial(x, -0.3333333333333302, 0.19999999999944268, -0.14285714282181675, 0.11111110995908832,
                    -0.09090906812665642, 0.07692277677819165, -0.06666386806559987, 0.058804272191223445,
                    -0.052530783065543436, 0.047208494315127504, -0.04215367849911121, 0.03656514353516968,
                    -0.02978335206593911, 0.021838074673802617, -0.013763346705652345, 0.007099985521128468,
                    -0.0028355190990207095, 0.000813964717957847, -0.00014841831625624026, 1.2851805242397334e-05);
}

/// (sin(pi x) / pi - x) / x^3, in x^2, for |x| <= 0.5.
__device__ inline double sinPiSeries(double x) {
  return polynomial(x, -1.6449340668482264, 0.8117424252833462, -0.19075182412167535, 0.026147847807943447,
                    -0.0023460809132988605, 0.00014842791661816342, -6.97226742325718e-06, 2.4518340700585633e-07);
}

/// The cube root to 15 bits, between sqrt(1/2) and sqrt(2).
__device__ inline double cbrtEstimate(double x) {
  return polynomial(x, 0.45240106023298543, 0.9018595428392736, -0.531247653512625, 0.21410855235091597,
                    -0.03711617269513535);
}

/// erf(x) / x - 1, in x^2, for |x| <= 1.
__device__ inline double erfSeries(double x) {
  return polynomial(x, 0.12837916709551256, -0.37612638903183454, 0.11283791670942442, -0.02686617064289931,
                    0.005223977604689966, -0.0008548325870703971, 0.00012055292035174393, -1.4924685750072198e-05,
                    1.6446833684025832e-06, -1.6204216644959769e-07, 1.370256913134439e-08, -7.764805895007783e-10);
}

/// log2(erfc(1 + x)), as precisely as 1 - erfc needs it, until that is 1.
__device__ inline double log2ErfcSeries(double x) {
  return polynomial(x, -2.6684166967815997, -3.8072253458535847, -1.21634665768732, -0.05995999001245731,
                    0.014475749802104866, -0.0028535081141039813, 0.00034237458190704, 3.793940811739846e-05,
                    -3.924335421060769e-05, 1.3957736618050184e-05, -3.0806577933176895e-06, 2.9909607590237207e-07,
                    8.17592542986908e-08, -4.743088444661535e-08, 1.2091172586632365e-08, -1.8679029541946356e-09,
                    1.684681172323742e-10, -6.846075720970072e-12);
}

/// (1 + 2 a) e^(a^2) erfc(a) - 1, in (a - 3) / (a + 3), from a = 1/2 until erfc is 0.
__device__ inline double erfcSeries(double x) {
  return polynomial(x, 0.25300805826972966, -0.13562110612458134, -0.04756229435345194, 0.12964515870278273,
                    -0.11927366341527702, 0.068308027343095, -0.023770514918782525, 0.0025293918323239972,
                    0.0018886903530042612, -0.0007798324370614437, -0.00010515968474991207, 0.000125100359227513,
                    4.948554788141187e-06, -2.0104409872989853e-05, -7.272530544752725e-07, 3.4815889250658104e-06,
                    3.4503863502240714e-07, -6.297710742911643e-07, -1.2181222757395996e-07, 1.116513636677889e-07,
                    2.2946993817413484e-08, -1.5361315245398497e-08);
}

/// y^3 times the terms of Stirling's series after 1 / (12 y), in 1 / y^2, for y >= 8.
__device__ inline double stirlingSeries(double x) {
  return polynomial(x, -0.002777777777777627, 0.0007936507934559205, -0.0005952380026109654, 0.0008417288947988429,
                    -0.001914640079586475, 0.006193566961297079, -0.020598523255843167);
}

/// ln(gamma(1 + x)) / x, for |x| <= 1/8.
__device__ inline double lgammaNearOne(double x) {
  return polynomial(x, -0.5772156649015329, 0.8224670334241098, -0.4006856343865305, 0.2705808084339588,
                    -0.20738555102898798, 0.1695571738414212, -0.1440498957487711, 0.12551036057080353,
                    -0.11133464322567126, 0.10002603182105747, -0.09090179085959696, 0.08708133075830213,
                    -0.08004792487841927);
}

/// ln(gamma(2 + x)) / x, for |x| <= 1/8.
__device__ inline double lgammaNearTwo(double x) {
  return polynomial(x, 0.42278433509846713, 0.3224670334241134, -0.06735230105319244, 0.020580808427519703,
                    -0.007385551030465092, 0.002890510425643449, -0.0011927536917898658, 0.0005096556520035948,
                    -0.00022316443354001338, 0.00010034378708325586, -4.497549803684964e-05);
}

}  // namespace maths
