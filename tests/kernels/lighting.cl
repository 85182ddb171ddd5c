// Diffuse and specular light, with dot products and clamps.
// run: --grid 32 --group 16 f32[128] f32[128]=random f32[128]=random f32x4=1,2,3,0 f32x4=0.9,0.5,0.25,1
#include "kernel.h"

kernel void lighting(global float4 *out, global const float4 *normals, global const float4 *points, float4 lamp,
                     float4 colour) {
  int i = get_global_id(0);
  float4 normal = normalize(normals[i]), towards = normalize(lamp - points[i]);
  float diffuse = clamp(dot(normal, towards), 0.0f, 1.0f);
  float4 reflected = 2.0f * dot(normal, towards) * normal - towards;
  float shine = clamp(dot(reflected, -normalize(points[i])), 0.0f, 1.0f);
  shine *= shine;
  float4 lit = colour * (0.1f + diffuse) + shine * shine;
  out[i] = (float4)(clamp(lit.x, 0.0f, 1.0f), clamp(lit.y, 0.0f, 1.0f), clamp(lit.z, 0.0f, 1.0f), 1.0f);
}
