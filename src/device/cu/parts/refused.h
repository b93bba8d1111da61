/* What Heddle does not support is declared all the same, so that a message can name it. */

/* ---- Host code ---- */

#define HD_CU_HOST_CODE_                                                                                     \
    "host code in a .cu file; keep the kernels there, and launch them with HD_LAUNCH or `heddle run`"

/* Clang calls this for <<< >>>, and checks only those conditions that depend on an argument. */
int cudaConfigureCall(dim3, dim3, size_t bytes = 0, void * = nullptr) __attribute__((diagnose_if(
    true || bytes, "Heddle does not support launches with <<< >>>, or other " HD_CU_HOST_CODE_, "error")));

#define HD_CU_HOST_CALL_(name) template <class... Any> int name(Any...) HD_CU_UNSUPPORTED_(HD_CU_HOST_CODE_);

typedef int cudaError_t HD_CU_UNSUPPORTED_(HD_CU_HOST_CODE_);
typedef void *cudaStream_t HD_CU_UNSUPPORTED_(HD_CU_HOST_CODE_);
typedef void *cudaEvent_t HD_CU_UNSUPPORTED_(HD_CU_HOST_CODE_);
HD_CU_HOST_CALL_(cudaMalloc)
HD_CU_HOST_CALL_(cudaMallocManaged)
HD_CU_HOST_CALL_(cudaFree)
HD_CU_HOST_CALL_(cudaMemcpy)
HD_CU_HOST_CALL_(cudaMemcpyToSymbol)
HD_CU_HOST_CALL_(cudaMemset)
HD_CU_HOST_CALL_(cudaDeviceSynchronize)
HD_CU_HOST_CALL_(cudaGetLastError)

/* ---- Device code: only the kernels that reach these are refused ---- */

// clang-format off
#define HD_CU_REFUSE_(Result, name, what) \
    template <class T = Result, class... Any> HD_INLINE_ T name(Any...) { \
        __hd_refuse(#name ": Heddle does not support " what); \
    }
#define HD_CU_TEXTURE_(name) HD_CU_REFUSE_(float, name, "textures and surfaces; pass a pointer")
#define HD_CU_UNSYNCHRONIZED_(name) \
    HD_CU_REFUSE_(int, name, "warp operations without _sync, which sm_70 dropped")
#define HD_CU_SYSTEM_ATOMIC_(name) HD_CU_REFUSE_(int, atomic##name##_system, "system-wide atomics")
#define HD_CU_DIRECTED_(T, name) \
    HD_CU_REFUSE_(T, name##_rz, "directed rounding") \
    HD_CU_REFUSE_(T, name##_ru, "directed rounding") \
    HD_CU_REFUSE_(T, name##_rd, "directed rounding")

typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
template <class T, int... any> struct HD_CU_UNSUPPORTED_("textures and surfaces; pass a pointer") texture {};
HD_CU_TEXTURE_(tex1Dfetch)   HD_CU_TEXTURE_(tex1D)        HD_CU_TEXTURE_(tex2D)        HD_CU_TEXTURE_(tex3D)
HD_CU_TEXTURE_(tex1DLod)     HD_CU_TEXTURE_(tex2DLod)     HD_CU_TEXTURE_(tex3DLod)     HD_CU_TEXTURE_(tex2Dgather)
HD_CU_TEXTURE_(tex1DLayered) HD_CU_TEXTURE_(tex2DLayered) HD_CU_TEXTURE_(texCubemap)
HD_CU_TEXTURE_(surf1Dread)   HD_CU_TEXTURE_(surf2Dread)   HD_CU_TEXTURE_(surf3Dread)
HD_CU_TEXTURE_(surf1Dwrite)  HD_CU_TEXTURE_(surf2Dwrite)  HD_CU_TEXTURE_(surf3Dwrite)

HD_CU_REFUSE_(unsigned, __activemask, "partial warp masks")
HD_CU_UNSYNCHRONIZED_(__shfl)     HD_CU_UNSYNCHRONIZED_(__shfl_up) HD_CU_UNSYNCHRONIZED_(__shfl_down)
HD_CU_UNSYNCHRONIZED_(__shfl_xor) HD_CU_UNSYNCHRONIZED_(__ballot)  HD_CU_UNSYNCHRONIZED_(__any)
HD_CU_UNSYNCHRONIZED_(__all)

HD_CU_SYSTEM_ATOMIC_(Add) HD_CU_SYSTEM_ATOMIC_(Sub) HD_CU_SYSTEM_ATOMIC_(Exch) HD_CU_SYSTEM_ATOMIC_(CAS)
HD_CU_SYSTEM_ATOMIC_(Min) HD_CU_SYSTEM_ATOMIC_(Max) HD_CU_SYSTEM_ATOMIC_(Inc)  HD_CU_SYSTEM_ATOMIC_(Dec)
HD_CU_SYSTEM_ATOMIC_(And) HD_CU_SYSTEM_ATOMIC_(Or)  HD_CU_SYSTEM_ATOMIC_(Xor)

HD_CU_DIRECTED_(float, __fadd)  HD_CU_DIRECTED_(float, __fsub)  HD_CU_DIRECTED_(float, __fmul)
HD_CU_DIRECTED_(float, __fdiv)  HD_CU_DIRECTED_(float, __frcp)  HD_CU_DIRECTED_(float, __fsqrt)
HD_CU_DIRECTED_(float, __fmaf)  HD_CU_DIRECTED_(float, __int2float) HD_CU_DIRECTED_(float, __uint2float)
HD_CU_DIRECTED_(double, __dadd) HD_CU_DIRECTED_(double, __dsub) HD_CU_DIRECTED_(double, __dmul)
HD_CU_DIRECTED_(double, __ddiv) HD_CU_DIRECTED_(double, __drcp) HD_CU_DIRECTED_(double, __dsqrt)
HD_CU_DIRECTED_(double, __fma)  HD_CU_DIRECTED_(float, __double2float)
    // clang-format on

    typedef long clock_t;
HD_CU_REFUSE_(clock_t, clock, "a card's clock")
HD_CU_REFUSE_(long long, clock64, "a card's clock")
HD_CU_REFUSE_(void, __nanosleep, "waiting for other threads by sleeping")

#pragma clang force_cuda_host_device end

/* Clang itself declares these for the host. */
#define HD_CU_HEAP_(Result, name, Parameter)                                                                 \
    __device__ HD_CU_MEMBER_ inline Result operator name(Parameter) {                                        \
        __hd_refuse("operator " #name ": kernels have no heap");                                             \
    }

HD_CU_HEAP_(void *, new, size_t)
HD_CU_HEAP_(void *, new[], size_t)
HD_CU_HEAP_(void, delete, void *)
HD_CU_HEAP_(void, delete[], void *)

#pragma clang force_cuda_host_device begin
