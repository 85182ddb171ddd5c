// The part of the OpenCL library that these kernels use, for R600 and for the host (see host.c).
#define INLINE static inline __attribute__((always_inline))

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef float float2 __attribute__((ext_vector_type(2)));
typedef float float3 __attribute__((ext_vector_type(3)));
typedef float float4 __attribute__((ext_vector_type(4)));
typedef int int2 __attribute__((ext_vector_type(2)));
typedef int int4 __attribute__((ext_vector_type(4)));
typedef uint uint4 __attribute__((ext_vector_type(4)));
typedef uchar uchar4 __attribute__((ext_vector_type(4)));
typedef short short2 __attribute__((ext_vector_type(2)));

#ifdef __R600__
#define READER(function, field)                                                       \
  uint function##_x(void) __asm("llvm.r600.read." field ".x") __attribute__((const)); \
  uint function##_y(void) __asm("llvm.r600.read." field ".y") __attribute__((const)); \
  uint function##_z(void) __asm("llvm.r600.read." field ".z") __attribute__((const)); \
  INLINE uint function(uint axis) { return axis == 0 ? function##_x() : axis == 1 ? function##_y() : function##_z(); }
READER(get_local_id, "tidig")
READER(get_group_id, "tgid")
READER(get_local_size, "local.size")
READER(get_global_size, "global.size")
READER(get_num_groups, "ngroups")
void barrier(void) __asm("llvm.r600.group.barrier");
float dot(float4, float4) __asm("llvm.r600.dot4") __attribute__((const));
#else
uint get_local_id(uint axis), get_group_id(uint axis), get_local_size(uint axis), get_num_groups(uint axis);
void barrier(void);
INLINE uint get_global_size(uint axis) { return get_num_groups(axis) * get_local_size(axis); }
INLINE float dot(float4 a, float4 b) {
  float4 products = a * b;
  return products.x + products.y + products.z + products.w;
}
#endif

INLINE uint get_global_id(uint axis) { return get_group_id(axis) * get_local_size(axis) + get_local_id(axis); }

#define min __builtin_elementwise_min
#define max __builtin_elementwise_max
#define fmin __builtin_fminf
#define fmax __builtin_fmaxf
#define fabs __builtin_fabsf
#define floor __builtin_floorf
#define ceil __builtin_ceilf
#define trunc __builtin_truncf
#define rint __builtin_rintf
#define round __builtin_roundf
#define copysign __builtin_copysignf
#define sqrt __builtin_sqrtf
#define sin __builtin_sinf
#define cos __builtin_cosf
#define exp __builtin_expf
#define exp2 __builtin_exp2f
#define log __builtin_logf
#define log2 __builtin_log2f
#define pow __builtin_powf
#define popcount __builtin_popcount
#define rotate __builtin_rotateleft32
#define convert __builtin_convertvector
#define atomic_add(at, value) __atomic_fetch_add(at, value, __ATOMIC_RELAXED)

INLINE float rsqrt(float x) { return 1.0f / sqrt(x); }
INLINE float clamp(float x, float low, float high) { return fmin(fmax(x, low), high); }
INLINE float4 normalize(float4 v) { return v * rsqrt(dot(v, v)); }
