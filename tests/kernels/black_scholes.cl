// The price of an option: exp, log, sqrt, division and a function that is called twice.
// run: --grid 32 --group 16 f32[32] f32[96]=random f32=0.02 f32=0.3
#include "kernel.h"

static float normal_below(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
  float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.39894228f * exp(-0.5f * d * d) * series;
  return d > 0 ? 1.0f - tail : tail;
}

kernel void black_scholes(global float *prices, global const float *options, float rate, float volatility) {
  int i = get_global_id(0);
  float spot = 3 + options[3 * i], strike = 3 + options[3 * i + 1], years = 1.5f + options[3 * i + 2];
  float spread = volatility * sqrt(years);
  float d = (log(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
  prices[i] = spot * normal_below(d) - strike * exp(-rate * years) * normal_below(d - spread);
}
