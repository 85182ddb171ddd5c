// One step of gravity between all pairs.
// run: --grid 16 --group 8 f32[64] f32[64]=random f32[64]=random i32=16 f32=0.01
#include "kernel.h"

kernel void nbody(global float4 *next, global float4 *velocity, global const float4 *position, int n, float dt) {
  int i = get_global_id(0);
  float4 here = position[i], pull = 0;
  for (int j = 0; j < n; j++) {
    float4 other = position[j], d = other - here;
    float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.1f);
    pull.xyz += d.xyz * (other.w * inverse * inverse * inverse);
  }
  velocity[i] += pull * dt;
  next[i] = here + velocity[i] * dt;
}
