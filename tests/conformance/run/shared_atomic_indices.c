// Each thread's update of shared memory goes to its own index, whatever that index's type and sign.
// run: count out=zeros:40 --range 64 --group 64 --print out
// out: 325 306 279 245 297 270 70 288 281 271 315 170 350 253 252 188 315 248 311 243 237 237 292 197 260 319 250 245 303 235 224 244 254 244 297 211 325 251 241 257
#include <heddle/kernel.h>

HD_KERNEL void count(int *out) {
    HD_SHARED int sums[5][8];
    HD_SHARED int8_t tiny[64];
    HD_SHARED uint16_t small[64];
    HD_SHARED int32_t medium[64];
    HD_SHARED int64_t large[64];
    HD_SHARED uint8_t bytes[64];
    const int thread = (int)hd_local_id().x, seed = thread * 37 % 251;
    if (thread < 40)
        sums[thread / 8][thread % 8] = 0;
    tiny[63 - thread] = (int8_t)((seed & 7) - 4);
    small[63 - thread] = (uint16_t)(seed >> 1 & 7);
    medium[63 - thread] = (seed >> 2 & 7) - 4;
    large[63 - thread] = (seed >> 3 & 7) - 4;
    bytes[63 - thread] = (uint8_t)(seed >> 4 & 7);
    hd_barrier();
    hd_atomic_add(&sums[0][4] + tiny[thread], 64 - thread);
    hd_atomic_add(&sums[1][small[thread]], 64 - thread);
    hd_atomic_add(&sums[2][4] + medium[thread], 64 - thread);
    hd_atomic_add(&sums[3][4] + large[thread], 64 - thread);
    hd_atomic_add(&sums[4][bytes[thread]], 64 - thread);
    hd_barrier();
    if (thread < 40)
        out[thread] = sums[thread / 8][thread % 8];
}
