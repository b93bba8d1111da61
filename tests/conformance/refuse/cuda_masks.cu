// A mask that is known only at run time is checked then.
// run: vote --group 32 out=zeros:32 mask=65535
// exit: 1
// err: cuda_masks.cu:7
// err: partial warp masks
__global__ void vote(unsigned *out, unsigned mask) {
    out[threadIdx.x] = __ballot_sync(mask, 1);
}
