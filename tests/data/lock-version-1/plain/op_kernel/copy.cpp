#include "kernel_operator.h"
using namespace AscendC; using T = DTYPE_X; 
 __global__ __aicore__ void copy(GM_ADDR in, GM_ADDR out, GM_ADDR tiling) { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
T* x = (T*)in; T* y = (T*)out; LocalTensor<T> tile{x};
y[0] = x[0];

}
