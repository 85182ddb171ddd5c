// Escape times: each work item leaves the loop when it is done.
// run: --grid 12,8 --group 4,4 i32[96] f32=0.25 i32=24
#include "kernel.h"

kernel void mandelbrot(global int *out, float step, int limit) {
  float cx = -2.0f + get_global_id(0) * step, cy = -1.0f + get_global_id(1) * step;
  float x = 0, y = 0;
  int n = 0;
  while (n < limit && x * x + y * y <= 4.0f) {
    float next = x * x - y * y + cx;
    y = 2.0f * x * y + cy;
    x = next;
    n++;
  }
  out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = n;
}
