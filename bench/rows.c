#include "rows.h"

#define ROW(family, parameters)                                                                    \
    { family, parameters, USUAL_FLOOR }

/* What a row leaves out comes from its family's defaults, and then from the spec's. */
const Row rows[] = {
    ROW("convolution", "window=3 channels=64 filters=64 size=56x56"),
    ROW("convolution", "window=3 channels=128 filters=128 size=28x28"),
    ROW("convolution", "window=3 channels=256 filters=256 size=14x14"),
    ROW("convolution", "window=3 channels=512 filters=512 size=7x7"),
    ROW("convolution", "window=3 channels=64 filters=64 size=56x56 algorithm=direct"),
    ROW("convolution", "window=3 channels=128 filters=128 size=28x28 algorithm=direct"),
    ROW("convolution", "window=3 channels=256 filters=256 size=14x14 algorithm=direct"),
    ROW("convolution", "window=3 channels=512 filters=512 size=7x7 algorithm=direct"),
    ROW("convolution", "window=7 channels=3 filters=64 size=224x224 stride=2 pad=3"),
    ROW("convolution", "window=3 channels=128 filters=128 size=56x56 stride=2 pad=1"),
    ROW("convolution", "window=1 channels=64 filters=256 size=56x56"),
    ROW("convolution", "window=1 channels=1024 filters=256 size=14x14"),
    ROW("convolution", "window=1 channels=24 filters=144 size=56x56"),
    {"convolution", "window=3 channels=144 filters=144 size=56x56 groups=144", 1.0},
    {"convolution", "window=3 channels=576 filters=576 size=14x14 groups=576", 1.0},
    ROW("convolution", "window=3 channels=3 filters=16 size=32x32"),
    ROW("convolution", "window=3 channels=8 filters=16 size=32x32"),
    ROW("convolution", "window=3 channels=16 filters=16 size=64 dilation=2 activation=tanh"),
    ROW("matmul", "rows=128 depth=768 columns=3072"),
    ROW("matmul", "rows=1 depth=512 columns=1000"),
    ROW("activation", "activation=sigmoid shape=1048576"),
    ROW("activation", "activation=gelu shape=1048576"),
    ROW("activation", "activation=mish shape=1048576"),
    ROW("softmax", "shape=128x1000"),
    ROW("pooling", "mode=max window=3 channels=64 size=112x112 stride=2 pad=1"),
    ROW("batch_norm_training", "batch=8 channels=64 size=56x56"),
    ROW("deconvolution", "window=2 channels=128 filters=64 size=56x56 stride=2 pad=0"),
    ROW("deconvolution", "window=4 channels=256 filters=128 size=16x16 stride=2 pad=1"),
    ROW("recurrent", "cell=lstm inputs=128 hidden=128 steps=50"),
    ROW("convolution_backward_data", "batch=8 window=3 channels=64 filters=64 size=56x56"),
    ROW("convolution_backward_data", "batch=8 window=3 channels=256 filters=256 size=14x14"),
    ROW("convolution_backward_filter", "batch=8 window=3 channels=64 filters=64 size=56x56"),
    ROW("convolution_backward_filter", "batch=8 window=3 channels=256 filters=256 size=14x14"),
    {0},
};
