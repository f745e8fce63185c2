/* ResNet-50's distinct layers, with the stride in the 3 x 3 convolutions. */
#ifndef NNCC_BENCH_CUDA_LAYERS_H
#define NNCC_BENCH_CUDA_LAYERS_H

/* A square convolution, padded by half its window. */
typedef struct {
    int batch, size, channels, filters, window, stride;
} Layer;

/* Ends with a size of 0. The one of size 1 is the classifier. */
extern const Layer resnet50_layers[];

static inline int output_size(const Layer *layer) {
    return (layer->size - layer->window % 2) / layer->stride + 1;
}

#endif
